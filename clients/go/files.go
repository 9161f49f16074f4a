package physd

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

// ImportedScene is a file's scene, and what was approximated or skipped in it.
type ImportedScene struct {
	Scene    *pb.Scene
	Warnings []string
}

// ImportScene reads a .json, .gltf or .glb file, with the buffers in its own folder or below.
// options may be nil, and its file name, content and buffers are ignored.
func (c *Client) ImportScene(ctx context.Context, file string, options *pb.ImportSceneRequest) (*ImportedScene, error) {
	request := shallowCopy(options)
	omissions, err := gather(file, request)
	if err != nil {
		return nil, err
	}
	stream, err := c.Stub("").ImportScene(ctx, request)
	if err != nil {
		return nil, c.connection.failure(err)
	}
	imported := &ImportedScene{Scene: new(pb.Scene)}
	data, err := download(c.connection, stream.Recv, func(response *pb.ImportSceneResponse) []byte {
		imported.Warnings = append(imported.Warnings, response.Warnings...)
		return response.ScenePart.GetData()
	})
	if hasCode(err, codes.InvalidArgument) {
		failure := asError(err)
		failure.Message = strings.Join(append([]string{file + ": " + failure.Message}, omissions...), "; ")
	}
	if err != nil {
		return nil, err
	}
	return imported, unmarshal(data, imported.Scene)
}

// gather puts in a file and its buffers. It returns why any were left out, as they may be unused.
func gather(file string, request *pb.ImportSceneRequest) (omissions []string, err error) {
	if request.Content, err = readUpTo(file, maxRequestBytes); err != nil {
		return nil, err
	}
	request.FileName, request.Buffers = "", map[string][]byte{}
	ending := strings.ToLower(filepath.Ext(file))
	if ending != ".gltf" && ending != ".glb" {
		return nil, nil
	}
	// A file's name need not be UTF-8, and only its ending matters.
	request.FileName = "scene" + ending
	room := maxRequestBytes - len(request.Content)
	for _, uri := range bufferURIs(request.Content) {
		buffer, err := readBuffer(filepath.Dir(file), uri, room)
		if err != nil {
			omissions = append(omissions, fmt.Sprintf("%q was not sent: %s", uri, asError(err).Message))
			continue
		}
		request.Buffers[uri] = buffer
		room -= len(buffer)
	}
	return omissions, nil
}

// bufferURIs finds none in a malformed file. The daemon then says what is wrong with it.
func bufferURIs(gltf []byte) []string {
	// A GLB file has a 12-byte header, and then the JSON's length, type and text.
	if len(gltf) >= 20 && bytes.HasPrefix(gltf, []byte("glTF")) {
		length := binary.LittleEndian.Uint32(gltf[12:])
		if gltf = gltf[20:]; uint64(length) < uint64(len(gltf)) {
			gltf = gltf[:length]
		}
	}
	var document struct{ Buffers []struct{ URI string } }
	if json.Unmarshal(gltf, &document) != nil {
		return nil
	}
	var uris []string
	seen := map[string]bool{"": true}
	for _, buffer := range document.Buffers {
		if scheme, _, _ := strings.Cut(buffer.URI, ":"); !seen[buffer.URI] && !strings.EqualFold(scheme, "data") {
			seen[buffer.URI] = true
			uris = append(uris, buffer.URI)
		}
	}
	return uris
}

// readBuffer keeps a downloaded glTF from sending off any file that it names.
func readBuffer(folder, uri string, room int) ([]byte, error) {
	name, err := url.PathUnescape(uri)
	if err != nil {
		name = uri
	}
	if name = path.Clean(filepath.ToSlash(name)); !fs.ValidPath(name) {
		return nil, errorf(codes.InvalidArgument, "a buffer must lie in the glTF file's folder or below it")
	}
	return readUpTo(filepath.Join(folder, name), room)
}

func readUpTo(name string, room int) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, fileError(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errorf(codes.InvalidArgument, "%s: is not a regular file", name)
	}
	if info.Size() > int64(room) {
		return nil, errorf(codes.ResourceExhausted, "%s: an upload may be at most 256 MiB", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fileError(err)
	}
	defer file.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fileError(err)
	}
	return data, nil
}

func fileError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errorf(codes.NotFound, "%v", err)
	}
	return errorf(codes.InvalidArgument, "%v", err)
}
