using System;
using System.Collections.Generic;
using System.Linq;
using Google.Protobuf.Collections;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>
    /// A mirror's bodies: as messages, as packed arrays in order of id, and as they were a moment ago.
    /// </summary>
    internal sealed class BodyTable
    {
        private readonly Dictionary<ulong, Body> _bodies = new();
        private readonly Dictionary<ulong, Track> _tracks = new();
        private readonly List<Track> _rows = new();
        private readonly HashSet<ulong> _jumped = new();
        private ulong[] _ids = Array.Empty<ulong>();
        private double[] _positions = Array.Empty<double>();
        private float[] _rotations = Array.Empty<float>();
        private float[] _linearVelocities = Array.Empty<float>();
        private float[] _angularVelocities = Array.Empty<float>();
        private bool[] _sleeping = Array.Empty<bool>();
        private ulong _tick;

        // The tick at which a body that was at rest, and moves in this frame, is taken to have started.
        private ulong _wokeAt;
        private double _oldestTick;

        public IReadOnlyDictionary<ulong, Body> Bodies => _bodies;

        public ReadOnlySpan<ulong> Ids => _ids.AsSpan(0, _rows.Count);

        public ReadOnlySpan<double> Positions => _positions.AsSpan(0, 3 * _rows.Count);

        public ReadOnlySpan<float> Rotations => _rotations.AsSpan(0, 4 * _rows.Count);

        public ReadOnlySpan<float> LinearVelocities => _linearVelocities.AsSpan(0, 3 * _rows.Count);

        public ReadOnlySpan<float> AngularVelocities => _angularVelocities.AsSpan(0, 3 * _rows.Count);

        public ReadOnlySpan<bool> Sleeping => _sleeping.AsSpan(0, _rows.Count);

        public int RowOf(ulong id) => _tracks.TryGetValue(id, out Track? track) ? track.Row : -1;

        public RigidPose PoseAt(int row, double tick) => _rows[row].History.At(Math.Max(tick, _oldestTick));

        /// <summary>
        /// Takes a frame of a subscription that is sent every n-th tick, and keeps so many ticks of the past.
        /// </summary>
        public void Apply(Frame frame, uint every, double lookBack)
        {
            _wokeAt = Math.Max(_tick, frame.Tick - Math.Min(frame.Tick, every));
            _tick = frame.Tick;
            _oldestTick = _tick - lookBack;
            _jumped.Clear();
            _jumped.UnionWith(frame.TeleportedBodies);
            _jumped.UnionWith(frame.EnteredBodies);
            int firstChanged = Remove(frame);
            PutBodies(frame.Bodies, firstChanged);
            PutStates(frame);
            if (frame.Poses is not null)
            {
                PutPoses(frame.Poses);
            }
        }

        private static void Copy(Vector3? vector, float[] values, int row) =>
            (values[3 * row], values[(3 * row) + 1], values[(3 * row) + 2]) =
                vector is null ? default : ((float)vector.X, (float)vector.Y, (float)vector.Z);

        private static Vector3 Read(RepeatedField<float> values, int index, Vector3? reused)
        {
            Vector3 vector = reused ?? new Vector3();
            (vector.X, vector.Y, vector.Z) = (values[3 * index], values[(3 * index) + 1], values[(3 * index) + 2]);
            return vector;
        }

        /// <summary>Returns the first row that has changed hands.</summary>
        private int Remove(Frame frame)
        {
            if (frame.Whole != WholeReason.Unspecified)
            {
                _bodies.Clear();
                _tracks.Clear();
                _rows.Clear();
            }
            int first = _rows.Count;
            foreach (ulong id in frame.RemovedBodies.Concat(frame.LeftBodies))
            {
                if (_tracks.Remove(id, out Track? track))
                {
                    _bodies.Remove(id);
                    first = Math.Min(first, track.Row);
                    track.Row = -1;
                }
            }
            if (first < _rows.Count)
            {
                _rows.RemoveAll(track => track.Row < 0);
            }
            return first;
        }

        private void PutBodies(RepeatedField<Body> bodies, int firstChanged)
        {
            var added = new List<Track>();
            foreach (Body sent in bodies)
            {
                // Later frames change the copy, and leave the caller's frame alone.
                Body body = sent.Clone();
                body.Position ??= new Vector3();
                body.Rotation ??= new Quaternion { W = 1 };
                if (!_tracks.TryGetValue(body.Id, out Track? track))
                {
                    added.Add(_tracks[body.Id] = track = new Track(body));
                }
                Record(track, RigidPose.Of(body));
                _bodies[body.Id] = track.Body = body;
            }
            for (int row = Math.Min(firstChanged, Insert(added)); row < _rows.Count; row++)
            {
                _rows[row].Row = row;
                WriteRow(_rows[row]);
            }
            foreach (Body sent in bodies)
            {
                WriteRow(_tracks[sent.Id]);
            }
        }

        /// <summary>
        /// Merges new bodies into the rows, from the end. Returns the first row that has changed hands.
        /// </summary>
        private int Insert(List<Track> added)
        {
            added.Sort((a, b) => a.Body.Id.CompareTo(b.Body.Id));
            int old = _rows.Count;
            _rows.AddRange(added);
            for (int left = added.Count; left > 0;)
            {
                int row = old + left - 1;
                _rows[row] = old > 0 && _rows[old - 1].Body.Id > added[left - 1].Body.Id ? _rows[--old] : added[--left];
            }
            if (_rows.Count > _ids.Length)
            {
                Array.Resize(ref _ids, _rows.Capacity);
                Array.Resize(ref _positions, 3 * _rows.Capacity);
                Array.Resize(ref _rotations, 4 * _rows.Capacity);
                Array.Resize(ref _linearVelocities, 3 * _rows.Capacity);
                Array.Resize(ref _angularVelocities, 3 * _rows.Capacity);
                Array.Resize(ref _sleeping, _rows.Capacity);
            }
            return old;
        }

        private void PutStates(Frame frame)
        {
            Put(frame.Characters, state => state.Id, (body, state) => body.CharacterState = state);
            Put(frame.Vehicles, state => state.Id, (body, state) => body.VehicleState = state);
            Put(frame.Attachments, state => state.Id, (body, state) => body.AttachmentState = state);
            Put(frame.Submersions, state => state.Id,
                (body, state) => body.Submersion = state.Water == 0 ? null : state);
            Put(frame.Forces, state => state.Id, (body, state) =>
            {
                body.Force = state.BodyForce ?? new Vector3();
                body.Torque = state.BodyTorque ?? new Vector3();
                body.ForcesState = state.Slots.Count == 0 ? null : new ForcesState { Slots = { state.Slots } };
            });
        }

        private void Put<T>(RepeatedField<T> states, Func<T, ulong> idOf, Action<Body, T> put)
        {
            for (int i = 0; i < states.Count; i++)
            {
                if (_bodies.TryGetValue(idOf(states[i]), out Body? body))
                {
                    put(body, states[i]);
                }
            }
        }

        private void PutPoses(Poses poses)
        {
            var reader = new PoseReader(poses);
            while (reader.Next(out RigidPose pose))
            {
                if (!_tracks.TryGetValue(reader.Id, out Track? track))
                {
                    continue;
                }
                Record(track, pose);
                Body body = track.Body;
                pose.CopyTo(body.Position, body.Rotation);
                body.Sleeping = false;
                if (poses.LinearVelocities.Count > 0)
                {
                    body.LinearVelocity = Read(poses.LinearVelocities, reader.Index, body.LinearVelocity);
                    body.AngularVelocity = Read(poses.AngularVelocities, reader.Index, body.AngularVelocity);
                }
                WriteRow(track);
            }
            foreach (ulong id in poses.SleepingIds)
            {
                if (_tracks.TryGetValue(id, out Track? track))
                {
                    _sleeping[track.Row] = track.Body.Sleeping = true;
                }
            }
        }

        /// <summary>Call it while the track's body still says whether it was at rest.</summary>
        private void Record(Track track, in RigidPose pose)
        {
            Body before = track.Body;
            bool rested = before.Sleeping || before.Disabled || before.Type == BodyType.Static;
            track.History.Add(pose, _tick, _jumped.Contains(before.Id) ? _tick : rested ? _wokeAt : 0, _oldestTick);
        }

        private void WriteRow(Track track)
        {
            (Body body, int row) = (track.Body, track.Row);
            _ids[row] = body.Id;
            _sleeping[row] = body.Sleeping;
            RigidPose.Of(body).CopyTo(_positions, _rotations, row);
            Copy(body.LinearVelocity, _linearVelocities, row);
            Copy(body.AngularVelocity, _angularVelocities, row);
        }

        private sealed class Track
        {
            public Track(Body body) => Body = body;

            public Body Body { get; set; }

            public int Row { get; set; }

            public PoseHistory History { get; } = new();
        }
    }
}
