package physd

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// inputKind decides what becomes of an input that is unanswered when its stream breaks.
type inputKind int

const (
	// These are sent again.
	applyInput inputKind = iota
	queryInput
	watchInput
	updateInput
	// These cannot safely be done twice, so they fail. The first is a step, a save or a pause.
	controlInput
	restoreInput
	// The session makes these itself, and they mean nothing on another stream.
	rewatchInput
	unsubscribeInput
)

// input is one Input on its way to a reply. The session's mutex guards it, except that reply and
// err may be read once done is closed.
type input struct {
	ctx   context.Context
	kind  inputKind
	world string
	tag   uint64
	// encoded is the Input without its tag.
	encoded []byte
	// size is the most that it adds to a request.
	size int
	// The subscription that it is about, if any, and the options that an update asks for.
	subscription *Subscription
	options      *pb.WatchWorldsRequest

	writes       int
	firstWritten time.Time
	// breaks counts, for a large input, the calls that have ended with it unanswered.
	breaks int

	done  chan struct{}
	reply *pb.Reply
	err   *Error
	// seen is set once the program has asked for the result.
	seen atomic.Bool
	// waiters counts the calls of Wait that are under way.
	waiters atomic.Int32
}

// newInput serialises the message at once, so that its caller may reuse the arrays in it. If that
// fails, the input has an err and is not to be sent.
func newInput(ctx context.Context, kind inputKind, world string, message *pb.Input) *input {
	in := &input{ctx: ctx, kind: kind, world: world, done: make(chan struct{})}
	var err error
	if in.encoded, err = proto.Marshal(message); err != nil {
		in.err = errorf(codes.InvalidArgument, "%v", err)
	}
	in.size = len(in.encoded) + maxTagBytes
	return in
}

func (in *input) finished() bool { return isClosed(in.done) }

func (in *input) isUnrepeatable() bool { return in.kind == controlInput || in.kind == restoreInput }

func (in *input) isInternal() bool { return in.kind == rewatchInput || in.kind == unsubscribeInput }

const (
	// The numbers of ExchangeRequest.inputs and Input.tag.
	inputsField, tagField protowire.Number = 1, 1
	// The most that appendTo adds to an input's own bytes.
	maxTagBytes = 17
)

// appendTo adds the input to a serialised ExchangeRequest.
func (in *input) appendTo(request []byte) []byte {
	size := protowire.SizeTag(tagField) + protowire.SizeVarint(in.tag) + len(in.encoded)
	request = protowire.AppendVarint(protowire.AppendTag(request, inputsField, protowire.BytesType), uint64(size))
	request = protowire.AppendVarint(protowire.AppendTag(request, tagField, protowire.VarintType), in.tag)
	return append(request, in.encoded...)
}
