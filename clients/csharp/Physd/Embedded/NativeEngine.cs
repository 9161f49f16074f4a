using System;
using System.Runtime.InteropServices;
using System.Text;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Embedded
{
    /// <summary>Makes calls to one engine in this process. Threads take turns.</summary>
    internal sealed class NativeEngine : IDisposable
    {
        private readonly EngineHandle _handle;
        private readonly Func<Exception> _closedFailure;
        private bool _closed;

        public NativeEngine(string? library, Func<Exception> closedFailure) =>
            (_handle, _closedFailure) = (Library.Open(library), closedFailure);

        /// <summary>Hold it to make several calls in one turn.</summary>
        public object Gate { get; } = new();

        public void Dispose()
        {
            lock (Gate)
            {
                _closed = true;
                _handle.Dispose();
            }
        }

        public void CheckOpen()
        {
            if (_closed)
            {
                throw _closedFailure();
            }
        }

        /// <summary>Calls the method that takes this request: GetWorld for a GetWorldRequest.</summary>
        public T Call<T>(IMessage request) where T : IMessage, new()
        {
            var response = new T();
            response.MergeFrom(Call(request));
            return response;
        }

        /// <summary>Likewise, and returns the response's bytes.</summary>
        public byte[] Call(IMessage request)
        {
            byte[] method = Terminated(request.GetType().Name.Replace("Request", "", StringComparison.Ordinal));
            byte[] bytes = request.ToByteArray();
            lock (Gate)
            {
                CheckOpen();
                Check(Library.physd_call(_handle, method, bytes, (nuint)bytes.Length));
                return Response();
            }
        }

        public PackedPoses ReadPoses(string world, PackedPoses into)
        {
            if (world.Contains('\0', StringComparison.Ordinal))
            {
                var info = new ErrorInfo { Metadata = { ["field"] = "world" } };
                throw new PhysdException(StatusCode.InvalidArgument, "world: must have no null character", info);
            }
            lock (Gate)
            {
                CheckOpen();
                Check(Library.physd_read_poses(_handle, Terminated(world), out NativePoses poses));
                into.CopyFrom(poses);
                GC.KeepAlive(_handle);
                return into;
            }
        }

        private static byte[] Terminated(string text) => Encoding.UTF8.GetBytes(text + '\0');

        private byte[] Response()
        {
            byte[] bytes = new byte[(int)Library.physd_response_size(_handle)];
            Marshal.Copy(Library.physd_response(_handle), bytes, 0, bytes.Length);
            // Or the collector could close the engine during the copy.
            GC.KeepAlive(_handle);
            return bytes;
        }

        private void Check(int code)
        {
            if (code != 0)
            {
                Reply reply = Reply.Parser.ParseFrom(Response());
                throw new PhysdException((StatusCode)code, reply.Message, reply.Error);
            }
        }
    }
}
