package physd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// Error says why a call or an input failed. Get it with errors.As.
type Error struct {
	Code codes.Code
	// Message is for people, and starts with the field at fault.
	Message string
	// Reason is for programs: one of those of physdv1.ErrorInfo, such as "FENCED", or else the name
	// of the code, such as "NOT_FOUND".
	Reason string
	// Field is the path of the field at fault, such as "commands[2].teleport.id", or empty.
	Field string
	// Metadata holds the values that go with the reason, such as "owner".
	Metadata map[string]string
}

func (e *Error) Error() string { return "physd: " + codeName(e.Code) + ": " + e.Message }

// GRPCStatus lets gRPC's status.Code read the error.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

// Is lets errors.Is match context.Canceled and context.DeadlineExceeded.
func (e *Error) Is(target error) bool {
	return target == context.Canceled && e.Code == codes.Canceled ||
		target == context.DeadlineExceeded && e.Code == codes.DeadlineExceeded
}

// QueryError returns why one query of a batch failed, or nil if it did not.
func QueryError(result *pb.QueryResult) error {
	if result.GetCode() == 0 {
		return nil
	}
	return newError(codes.Code(result.Code), result.Message, result.Error)
}

// Must returns value, and panics if err is not nil. It is for examples and tests.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newError(code codes.Code, message string, info *pb.ErrorInfo) *Error {
	reason := info.GetReason()
	if reason == "" {
		reason = codeName(code)
	}
	metadata := info.GetMetadata()
	return &Error{Code: code, Message: message, Reason: reason, Field: metadata["field"], Metadata: metadata}
}

func errorf(code codes.Code, format string, arguments ...any) *Error {
	return newError(code, fmt.Sprintf(format, arguments...), nil)
}

// asError converts a failure of gRPC or of a context.
func asError(err error) *Error {
	var own *Error
	switch {
	case errors.As(err, &own):
		return own
	case errors.Is(err, context.Canceled):
		return errorf(codes.Canceled, "%v", err)
	case errors.Is(err, context.DeadlineExceeded):
		return errorf(codes.DeadlineExceeded, "%v", err)
	}
	failure := status.Convert(err)
	for _, detail := range failure.Proto().GetDetails() {
		info := new(pb.ErrorInfo)
		if strings.HasSuffix(detail.TypeUrl, "/google.rpc.ErrorInfo") && proto.Unmarshal(detail.Value, info) == nil {
			return newError(failure.Code(), failure.Message(), info)
		}
	}
	return newError(failure.Code(), failure.Message(), nil)
}

func hasCode(err error, wanted ...codes.Code) bool {
	if err == nil {
		return false
	}
	actual := asError(err).Code
	for _, code := range wanted {
		if code == actual {
			return true
		}
	}
	return false
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// codeName spells a code as the daemon and the other languages do.
func codeName(code codes.Code) string {
	if code == codes.Canceled {
		return "CANCELLED"
	}
	return strings.ToUpper(wordBoundary.ReplaceAllString(code.String(), "${1}_${2}"))
}
