// This program does what the tests of tests/clients ask, with the Go client. ../README.md has the
// protocol.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"physd"
)

type object = map[string]any

// fields are the arguments of an action.
type fields map[string]json.RawMessage

// take removes a field and returns its value, or the zero value if it is absent.
func take[T any](from fields, name string) (value T) {
	if raw, ok := from[name]; ok {
		check(json.Unmarshal(raw, &value))
		delete(from, name)
	}
	return value
}

// parse fills a message from the fields that have not been taken.
func parse[M proto.Message](from fields, message M) M {
	if from != nil {
		check(protojson.Unmarshal(physd.Must(json.Marshal(from)), message))
	}
	return message
}

func encode(message proto.Message) json.RawMessage { return physd.Must(protojson.Marshal(message)) }

// check stops at a fault of the test, as opposed to a failure of the client.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

type driver struct {
	client        *physd.Client
	worlds        map[string]*physd.World
	mirror        *physd.Subscription
	current       *physd.Session
	subscriptions map[uint64]*physd.Subscription
	tickets       []ticket
}

type action func(*driver, context.Context, fields) (any, error)

var actions = map[string]action{
	"connect": (*driver).connect, "create": (*driver).create, "load": (*driver).load,
	"apply": (*driver).apply, "query": (*driver).query, "step": (*driver).step,
	"restore": (*driver).restore, "fork": (*driver).fork, "delete": (*driver).delete,
	"list": (*driver).list, "claim": (*driver).claim, "label": (*driver).label,
	"status": (*driver).status, "step_worlds": (*driver).stepWorlds,

	"send": (*driver).send, "wait": (*driver).wait, "cancel": (*driver).cancel,
	"subscribe": (*driver).subscribe, "update": (*driver).update, "unsubscribe": (*driver).unsubscribe,
	"save_cursor": (*driver).saveCursor, "take_over": (*driver).takeOver, "close_session": (*driver).closeSession,

	"watch": (*driver).watch, "next": (*driver).next, "state": (*driver).state,
	"pose": (*driver).pose, "packed_poses": (*driver).packedPoses,
}

func (d *driver) answer(name string, arguments fields) object {
	ctx := context.Background()
	if seconds := take[*float64](arguments, "timeout"); seconds != nil {
		// The deadline outlives this action, since it also holds for the inputs that it sends.
		limit := time.Duration(*seconds * float64(time.Second))
		limited, cancel := context.WithTimeout(ctx, limit)
		time.AfterFunc(limit+time.Second, cancel)
		ctx = limited
	}
	result, err := actions[name](d, ctx, arguments)
	var failure *physd.Error
	if errors.As(err, &failure) {
		metadata := object{}
		for key, value := range failure.Metadata {
			metadata[key] = value
		}
		return object{
			"code": int(failure.Code), "message": failure.Message, "reason": failure.Reason,
			"field": failure.Field, "metadata": metadata,
		}
	}
	check(err)
	if message, ok := result.(proto.Message); ok {
		result = encode(message)
	}
	return object{"result": result}
}

func main() {
	d := &driver{subscriptions: map[uint64]*physd.Subscription{}}
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var name string
		var arguments fields
		err := input.Decode(&[]any{&name, &arguments})
		if err == io.EOF {
			return
		}
		check(err)
		check(output.Encode(d.answer(name, arguments)))
	}
}
