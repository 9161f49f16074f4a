package physd_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"physd"
	pb "physd/v1"
)

// The scenarios in tests/clients check what all clients do alike. These tests cover the rest.

// bench is a real daemon, and a client of it.
type bench struct {
	*testing.T
	ctx    context.Context
	client *physd.Client
	stop   func()
}

func newBench(t *testing.T, flags ...string) *bench {
	arguments := append([]string{"serve", "--listen=127.0.0.1:0", "--threads=1"}, flags...)
	daemon := exec.Command(filepath.Join(os.Getenv("PHYSD_BIN"), "physd"), arguments...)
	daemon.Env = []string{}
	output := physd.Must(daemon.StdoutPipe())
	if err := daemon.Start(); err != nil {
		t.Fatalf("PHYSD_BIN must name the folder of physd: %v", err)
	}
	stop := func() {
		daemon.Process.Kill()
		daemon.Wait()
	}
	t.Cleanup(stop)
	words := strings.Fields(physd.Must(bufio.NewReader(output).ReadString('\n')))
	address := words[len(words)-1]
	client := physd.Must(physd.Connect(address))
	t.Cleanup(client.Close)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	return &bench{t, ctx, client, stop}
}

// create makes a paused world.
func (b *bench) create(name string, bodies ...*pb.Body) *physd.World {
	return physd.Must(b.client.CreateWorld(b.ctx, &pb.CreateWorldRequest{Name: name, Scene: physd.Scene(bodies...), Paused: true}))
}

func (b *bench) watch(session *physd.Session, world *physd.World) *physd.Subscription {
	return physd.Must(session.Watch(b.ctx, world, nil).Wait(b.ctx))
}

// eventually waits for a condition, for as long as the bench's context lasts.
func (b *bench) eventually(what string, condition func() bool) {
	b.Helper()
	for !condition() {
		if b.ctx.Err() != nil {
			b.Fatalf("it never came true that %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// mover returns a ball that goes 1 m along x in each tick.
func mover(id uint64) *pb.Body {
	body := physd.DynamicBody(physd.Sphere(0.1), physd.Vector(0, float64(id), 0))
	body.Id, body.LinearVelocity, body.GravityScale = id, physd.Vector(60, 0, 0), new(float64)
	return body
}

func add(body *pb.Body) *pb.Command { return &pb.Command{Kind: &pb.Command_AddBody{AddBody: body}} }

func wake(id uint64) *pb.Command {
	return &pb.Command{Kind: &pb.Command_WakeBody{WakeBody: &pb.Target{Id: id}}}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if any(got) != any(want) {
		t.Fatalf("%s is %v, but should be %v", what, got, want)
	}
}

func failure(t testing.TB, err error, code codes.Code) *physd.Error {
	t.Helper()
	var own *physd.Error
	if !errors.As(err, &own) || own.Code != code {
		t.Fatalf("the error is %v, but should have the code %v", err, code)
	}
	return own
}

func errorOf[T any](_ T, err error) error { return err }
