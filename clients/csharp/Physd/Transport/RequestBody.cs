using System;
using System.Buffers.Binary;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading.Tasks;
using Google.Protobuf;

namespace Physd.Transport
{
    /// <summary>The messages that a call sends, which a function writes while the response is being read.</summary>
    internal sealed class RequestBody : HttpContent
    {
        /// <summary>Before each message come a byte that says "not compressed" and its big-endian length.</summary>
        public const int PrefixBytes = 5;

        private readonly Func<Stream, Task> _write;
        private volatile bool _started;

        public RequestBody(Func<Stream, Task> write)
        {
            _write = write;
            Headers.ContentType = new MediaTypeHeaderValue("application/grpc");
        }

        /// <summary>Whether there was a connection to write it to.</summary>
        public bool Started => _started;

        public static RequestBody Of(byte[] packet) => new(stream => stream.WriteAsync(packet, 0, packet.Length));

        /// <summary>Returns a message with its prefix.</summary>
        public static byte[] Packet(IMessage message)
        {
            byte[] packet = EmptyPacket(message.CalculateSize());
            message.WriteTo(packet.AsSpan(PrefixBytes));
            return packet;
        }

        /// <summary>Returns a prefix, followed by room for a message of that size.</summary>
        public static byte[] EmptyPacket(int size)
        {
            byte[] packet = new byte[PrefixBytes + size];
            BinaryPrimitives.WriteInt32BigEndian(packet.AsSpan(1), size);
            return packet;
        }

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context)
        {
            _started = true;
            return _write(stream);
        }

        protected override bool TryComputeLength(out long length)
        {
            length = -1;
            return false;
        }
    }
}
