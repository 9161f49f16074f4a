using System.Collections.Generic;
using System.Linq;
using Physd.V1;
using Pair = System.ValueTuple<ulong, ulong, ulong, ulong>;

namespace Physd.Mirrors
{
    /// <summary>Keeps starts and ends paired, by adding events where the daemon sends none.</summary>
    internal sealed class CollisionTracker
    {
        private readonly Dictionary<Pair, Contact> _touching = new();

        public IReadOnlyCollection<Contact> Touching => _touching.Values;

        /// <summary>Counts a pair as started, with no event.</summary>
        public void Start(Contact contact) => _touching[PairOf(contact)] = contact;

        /// <summary>Takes each frame in order, and adds the missing events to a whole or last one.</summary>
        public void Reconcile(Frame frame, bool wanted)
        {
            if (wanted && frame.Whole is not (WholeReason.Unspecified or WholeReason.HandedOver))
            {
                AddMissedEvents(frame);
            }
            Follow(frame);
            if (wanted && frame.Deleted)
            {
                frame.Events.AddRange(
                    _touching.OrderBy(each => each.Key).Select(each => End(frame, each.Value, EndReason.Removed)));
            }
            if (!wanted || frame.Deleted)
            {
                _touching.Clear();
            }
        }

        private static Pair PairOf(Contact contact) =>
            (contact.BodyA, contact.BodyB, contact.ColliderA, contact.ColliderB);

        private static Event End(Frame frame, Contact start, EndReason reason) => new()
        {
            Tick = frame.Tick,
            Synthetic = true,
            CollisionEnded = new CollisionEnded
            {
                BodyA = start.BodyA,
                BodyB = start.BodyB,
                ColliderA = start.ColliderA,
                ColliderB = start.ColliderB,
                Sensor = start.Sensor,
                Reason = reason,
            },
        };

        private void Follow(Frame frame)
        {
            foreach (Event happened in frame.Events)
            {
                if (happened.CollisionStarted is Contact start)
                {
                    Start(start);
                }
                else if (happened.CollisionEnded is CollisionEnded end)
                {
                    _touching.Remove((end.BodyA, end.BodyB, end.ColliderA, end.ColliderB));
                }
            }
            // A pair from a saved cursor has only its ids, and a whole frame has the rest.
            foreach (Contact contact in frame.Contacts)
            {
                if (_touching.TryGetValue(PairOf(contact), out Contact? known) && known.Normal is null)
                {
                    Start(contact);
                }
            }
        }

        private void AddMissedEvents(Frame frame)
        {
            var now = frame.Contacts.Select(PairOf).ToHashSet();
            var colliders = frame.Colliders.Select(collider => collider.Id).ToHashSet();
            foreach (Pair pair in _touching.Keys.Where(pair => !now.Contains(pair)).OrderBy(pair => pair))
            {
                Contact start = _touching[pair];
                bool bothExist = colliders.Contains(start.ColliderA) && colliders.Contains(start.ColliderB);
                frame.Events.Add(End(frame, start, bothExist ? EndReason.Separated : EndReason.Removed));
            }
            foreach (Contact contact in frame.Contacts.Where(contact => !_touching.ContainsKey(PairOf(contact))))
            {
                frame.Events.Add(new Event { Tick = frame.Tick, Synthetic = true, CollisionStarted = contact });
            }
        }
    }
}
