using System.Collections.Generic;
using System.Linq;
using Physd.Transport;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>
    /// Undoes what one stream does to its frames: it joins their parts, and puts in their shared shapes.
    /// </summary>
    internal sealed class FrameDecoder
    {
        private readonly PartJoiner _parts = new();
        private readonly Dictionary<ulong, Shape> _shapes = new();

        /// <summary>Returns the frame that this part completes, if any. It is not yet resolved.</summary>
        public Frame? Join(Part? part) => _parts.Add(part) is byte[] whole ? Frame.Parser.ParseFrom(whole) : null;

        /// <summary>Takes every frame of the stream in order, whether or not anyone still wants it.</summary>
        public Frame Resolve(Frame frame)
        {
            foreach (Shape shape in frame.SharedShapes)
            {
                _shapes[shape.Key] = shape;
                shape.Key = 0;
            }
            foreach (Collider collider in frame.Colliders)
            {
                if (collider.Shape is not null)
                {
                    collider.Shape = Resolve(collider.Shape);
                }
            }
            foreach (string name in frame.Shapes.Keys.ToList())
            {
                frame.Shapes[name] = Resolve(frame.Shapes[name]);
            }
            foreach (ulong key in frame.ForgottenShapes)
            {
                _shapes.Remove(key);
            }
            frame.SharedShapes.Clear();
            frame.ForgottenShapes.Clear();
            return frame;
        }

        private Shape Resolve(Shape shape)
        {
            if (shape.Key == 0 || shape.KindCase != Shape.KindOneofCase.None)
            {
                shape.Key = 0;
                return shape;
            }
            return _shapes.TryGetValue(shape.Key, out Shape? shared)
                ? shared
                : throw new PhysdException(
                    StatusCode.Internal, $"a frame refers to shape {shape.Key}, which was not sent");
        }
    }
}
