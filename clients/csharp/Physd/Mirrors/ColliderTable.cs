using System;
using System.Collections.Generic;
using System.Linq;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>A mirror's colliders and named shapes, with the edits of their height fields.</summary>
    internal sealed class ColliderTable
    {
        private readonly Dictionary<ulong, Collider> _colliders = new();
        private readonly Dictionary<string, Shape> _shapes = new();

        // The colliders whose height field nothing else refers to, so that it can be edited in place.
        private readonly HashSet<ulong> _copied = new();

        public IReadOnlyDictionary<ulong, Collider> Colliders => _colliders;

        public IReadOnlyDictionary<string, Shape> Shapes => _shapes;

        public void Apply(Frame frame)
        {
            if (frame.Whole != WholeReason.Unspecified)
            {
                _colliders.Clear();
                _shapes.Clear();
                _copied.Clear();
            }
            if (frame.HeightFieldEdits.Count > 0)
            {
                Edit(frame.HeightFieldEdits);
            }
            foreach (string name in frame.RemovedShapes)
            {
                _shapes.Remove(name);
            }
            foreach (ulong id in frame.RemovedColliders)
            {
                _colliders.Remove(id);
                _copied.Remove(id);
            }
            foreach (KeyValuePair<string, Shape> named in frame.Shapes)
            {
                _shapes[named.Key] = named.Value;
            }
            foreach (Collider collider in frame.Colliders)
            {
                _colliders[collider.Id] = collider;
                _copied.Remove(collider.Id);
            }
        }

        private static void WriteHeights(HeightField field, HeightFieldEdit edit)
        {
            for (int i = 0; i < edit.Heights.Count; i++)
            {
                field.Heights[PlaceOf(edit, i, field.Columns)] = edit.Heights[i];
            }
        }

        /// <summary>Returns where an edit's i-th value goes in a grid of that width.</summary>
        private static int PlaceOf(HeightFieldEdit edit, int i, uint width) =>
            (int)(((edit.Row + (i / edit.Columns)) * width) + edit.Column + (i % edit.Columns));

        /// <summary>A message's bytes cannot change in place, so they are replaced, once for all the edits.</summary>
        private static void WriteMaterials(HeightField field, IEnumerable<HeightFieldEdit> edits)
        {
            byte[]? cells = null;
            foreach (HeightFieldEdit edit in edits.Where(edit => !edit.Materials.IsEmpty))
            {
                cells ??= field.Materials.IsEmpty
                    ? new byte[(field.Columns - 1) * (field.Rows - 1)]
                    : field.Materials.ToByteArray();
                ReadOnlySpan<byte> values = edit.Materials.Span;
                for (int i = 0; i < values.Length; i++)
                {
                    cells[PlaceOf(edit, i, field.Columns - 1)] = values[i];
                }
            }
            if (cells is not null)
            {
                field.Materials = UnsafeByteOperations.UnsafeWrap(cells);
            }
        }

        private void Edit(IEnumerable<HeightFieldEdit> all)
        {
            IEnumerable<HeightFieldEdit> known = all.Where(edit => _colliders.ContainsKey(edit.Id));
            foreach (IGrouping<ulong, HeightFieldEdit> edits in known.GroupBy(edit => edit.Id))
            {
                HeightField field = OwnField(edits.Key);
                foreach (HeightFieldEdit edit in edits)
                {
                    WriteHeights(field, edit);
                }
                WriteMaterials(field, edits);
            }
        }

        private HeightField OwnField(ulong id)
        {
            if (_copied.Add(id))
            {
                Collider copy = _colliders[id] = _colliders[id].Clone();
                copy.Shape ??= _shapes[copy.ShapeName].Clone();
            }
            return _colliders[id].Shape.HeightField;
        }
    }
}
