using System;
using System.Collections.Generic;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// What a <see cref="Mirror"/> knows of its world, as of the last frame that was taken. Its messages are its own
    /// and may be shared with frames, so clone one before you change it. Its spans hold until the next frame is taken.
    /// </summary>
    public abstract class WorldState
    {
        private const double LookBackSeconds = 1;
        private const double DefaultDelaySeconds = 0.05;

        private readonly BodyTable _bodies = new();
        private readonly ColliderTable _colliders = new();
        private readonly Dictionary<ulong, Joint> _joints = new();
        private readonly CollisionTracker _collisions = new();
        private readonly RenderClock _clock = new();

        private protected WorldState(IEnumerable<Contact> started)
        {
            foreach (Contact contact in started)
            {
                _collisions.Start(contact);
            }
        }

        /// <summary>The number of steps taken.</summary>
        public ulong Tick { get; private set; }

        /// <summary>See <see cref="World.Epoch"/>.</summary>
        public ulong Epoch { get; private set; }

        /// <summary>Whether the world is paused.</summary>
        public bool Paused { get; private set; }

        /// <summary>Whether the world was deleted.</summary>
        public bool Deleted { get; private set; }

        /// <summary>See <see cref="World.Overrunning"/>.</summary>
        public bool Overrunning { get; private set; }

        /// <summary>See <see cref="World.StopReason"/>.</summary>
        public string StopReason { get; private set; } = "";

        /// <summary>With every default filled in.</summary>
        public WorldSettings Settings { get; private set; } = new();

        /// <summary>The answers to the subscription's standing queries.</summary>
        public IReadOnlyList<QueryResult> QueryResults { get; private set; } = Array.Empty<QueryResult>();

        /// <summary>
        /// By id, each with its present pose and the states of its components, but without its colliders.
        /// </summary>
        public IReadOnlyDictionary<ulong, Body> Bodies => _bodies.Bodies;

        /// <summary>By id.</summary>
        public IReadOnlyDictionary<ulong, Collider> Colliders => _colliders.Colliders;

        /// <summary>By id.</summary>
        public IReadOnlyDictionary<ulong, Joint> Joints => _joints;

        /// <summary>By name.</summary>
        public IReadOnlyDictionary<string, Shape> Shapes => _colliders.Shapes;

        /// <summary>The pairs that touch, each as it started.</summary>
        public IReadOnlyCollection<Contact> Contacts => _collisions.Touching;

        /// <summary>Every body's id, rising. The other spans are in the same order.</summary>
        public ReadOnlySpan<ulong> Ids => _bodies.Ids;

        /// <summary>x, y and z of each body's origin.</summary>
        public ReadOnlySpan<double> Positions => _bodies.Positions;

        /// <summary>x, y, z and w of each body.</summary>
        public ReadOnlySpan<float> Rotations => _bodies.Rotations;

        /// <summary>x, y and z of each body. They are kept up only if the subscription includes velocities.</summary>
        public ReadOnlySpan<float> LinearVelocities => _bodies.LinearVelocities;

        /// <summary>Likewise, in radians per second.</summary>
        public ReadOnlySpan<float> AngularVelocities => _bodies.AngularVelocities;

        /// <summary>Whether each body is asleep.</summary>
        public ReadOnlySpan<bool> Sleeping => _bodies.Sleeping;

        /// <summary>Returns a body's place in <see cref="Ids"/>, or -1.</summary>
        public int IndexOf(ulong id) => _bodies.RowOf(id);

        /// <summary>
        /// Returns where a body was at a tick such as 41.5, or null if there is no such body. It looks back one second
        /// and never extrapolates, so a tick outside that gives the nearest pose.
        /// </summary>
        public Pose? PoseAt(ulong id, double tick)
        {
            int row = IndexOf(id);
            if (row < 0)
            {
                return null;
            }
            var pose = new Pose { Position = new Vector3(), Rotation = new Quaternion() };
            _bodies.PoseAt(row, tick).CopyTo(pose.Position, pose.Rotation);
            return pose;
        }

        /// <summary>
        /// Writes every body's <see cref="PoseAt"/>, laid out as <see cref="Positions"/> and <see cref="Rotations"/>.
        /// </summary>
        public void PosesAt(double tick, Span<double> positions, Span<float> rotations)
        {
            int count = Ids.Length;
            if (positions.Length < 3 * count || rotations.Length < 4 * count)
            {
                throw new ArgumentException(
                    $"{count} bodies need room for {3 * count} positions and {4 * count} rotations");
            }
            for (int row = 0; row < count; row++)
            {
                _bodies.PoseAt(row, tick).CopyTo(positions, rotations, row);
            }
        }

        /// <summary>
        /// Returns the tick to draw now. It runs evenly, behind the frames by the delay, which is 50 ms by default.
        /// Allow for two frames and jitter.
        /// </summary>
        public double RenderTick(TimeSpan? delay = null)
        {
            double drawnTime = Clock.Now - (delay?.TotalSeconds ?? DefaultDelaySeconds);
            double behind = Paused ? 0 : _clock.SecondsBeforeLastFrame(drawnTime);
            return Math.Max(0, Tick - (behind * Settings.TickRateHz));
        }

        private protected void Apply(Arrival arrival)
        {
            (Frame frame, WatchWorldsRequest options) = (arrival.Frame, arrival.Options);
            ApplyHeader(frame);
            _clock.Add(arrival.Time, frame.ServerTime, restart: frame.Whole != WholeReason.Unspecified);
            _collisions.Reconcile(frame, wanted: options.Events?.Kinds.Contains(EventKind.Collision) ?? true);
            _colliders.Apply(frame);
            _bodies.Apply(frame, Math.Max(1, options.Every), LookBackSeconds * Settings.TickRateHz);
            ApplyJoints(frame);
        }

        private void ApplyHeader(Frame frame)
        {
            if (frame.Deleted && frame.Tick == 0)
            {
                // It went while the stream was broken, so the daemon no longer knows these.
                (frame.Tick, frame.Paused) = (Tick, Paused);
            }
            (Tick, Epoch, Paused, Deleted) = (frame.Tick, frame.Epoch, frame.Paused, frame.Deleted);
            (Overrunning, StopReason) = (frame.Overrunning, frame.StopReason);
            Settings = frame.Settings ?? Settings;
            QueryResults = frame.Deleted ? QueryResults : frame.QueryResults;
        }

        private void ApplyJoints(Frame frame)
        {
            if (frame.Whole != WholeReason.Unspecified)
            {
                _joints.Clear();
            }
            foreach (ulong id in frame.RemovedJoints)
            {
                _joints.Remove(id);
            }
            foreach (Joint joint in frame.Joints)
            {
                _joints[joint.Id] = joint;
            }
        }
    }
}
