package physd

import (
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// shallowCopy returns a message whose own fields can be set without changing the original. What
// they point to is shared, so a large scene is not copied. A nil message gives an empty one.
func shallowCopy[M proto.Message](message M) M {
	source := message.ProtoReflect()
	result := source.New()
	source.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		result.Set(field, value)
		return true
	})
	result.SetUnknown(source.GetUnknown())
	return result.Interface().(M)
}

func unmarshal(data []byte, message proto.Message) error {
	if err := proto.Unmarshal(data, message); err != nil {
		return errorf(codes.DataLoss, "the daemon sent a broken %s: %v", proto.MessageName(message), err)
	}
	return nil
}

// download reads a finite stream, and joins the data that part finds in each response.
func download[R any](c *connection, receive func() (R, error), part func(R) []byte) ([]byte, error) {
	var data []byte
	for {
		response, err := receive()
		if err == io.EOF {
			return data, nil
		} else if err != nil {
			return nil, c.failure(err)
		}
		data = append(data, part(response)...)
	}
}

// allPages joins the pages of a listing. page returns one, and the token of the next.
func allPages[T any](page func(token string) ([]T, string, error)) ([]T, error) {
	var all []T
	for token := ""; ; {
		items, next, err := page(token)
		if err != nil {
			return nil, err
		}
		if all, token = append(all, items...), next; token == "" {
			return all, nil
		}
	}
}
