using System.Collections.Generic;
using System.Linq;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Transport
{
    /// <summary>Joins the pieces of a large message or file.</summary>
    internal sealed class PartJoiner
    {
        private readonly List<ByteString> _pieces = new();

        /// <summary>Takes a part, if there is one. Returns the whole once it has the last.</summary>
        public byte[]? Add(Part? part)
        {
            if (part is null)
            {
                return null;
            }
            _pieces.Add(part.Data);
            if (!part.Last)
            {
                return null;
            }
            byte[] whole = new byte[_pieces.Sum(piece => piece.Length)];
            int offset = 0;
            foreach (ByteString piece in _pieces)
            {
                piece.CopyTo(whole, offset);
                offset += piece.Length;
            }
            _pieces.Clear();
            return whole;
        }
    }
}
