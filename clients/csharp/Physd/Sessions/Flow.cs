using System.Collections.Generic;
using Physd.Mirrors;
using Physd.V1;

namespace Physd.Sessions
{
    internal enum FlowAction
    {
        None,
        Unsubscribe,

        /// <summary>To unsubscribe and then watch, so that every older frame comes before the reply.</summary>
        Resume,
        Update,
    }

    /// <summary>
    /// Bounds the frames that wait in a subscription, by suspending it and resuming from its cursor. The session's lock
    /// guards it.
    /// </summary>
    internal sealed class Flow
    {
        private const int MaxSkimmedEvents = 100_000;

        private readonly WatchState _watch;
        private readonly int _maxWaiting;

        // A cursor is good only with the options of its frame.
        private WatchWorldsRequest _cursorOptions;
        private State _state;

        // The events of the frames that were skimmed, if any were.
        private List<Event>? _skimmed;
        private bool _mustUnsubscribe;
        private bool _mustUpdate;

        public Flow(WatchState watch, int maxWaiting) =>
            (_watch, _maxWaiting, _cursorOptions, Served) = (watch, maxWaiting, watch.Options, watch.Options);

        private enum State
        {
            Live,

            // Only the events of its frames are kept. A paused world may be stepped for longer than a cursor lasts, so
            // its subscription stays open.
            Skimming,

            // Likewise, until the reply to its unsubscribe.
            Leaving,

            // Its frames are dropped.
            Suspended,

            // Likewise, until the reply to its watch.
            Resuming,
        }

        /// <summary>The options that frames now come for.</summary>
        public WatchWorldsRequest Served { get; private set; }

        private bool IsSkimming => _state is State.Skimming or State.Leaving;

        /// <summary>Asks for what follows the last frame that was kept or skimmed.</summary>
        public WatchWorldsRequest Request()
        {
            WatchWorldsRequest request = _watch.RequestFrom(_watch.Cursor?.Clone(), _cursorOptions);
            if (_skimmed is not null && !IsSkimming)
            {
                // The mirror has missed the rest of those frames, so it needs a whole one.
                request.Cursors[0].HandedOver = true;
            }
            return request;
        }

        /// <summary>Returns whether to keep a frame that has arrived, and adds any skimmed events to it.</summary>
        public bool Admit(Frame frame, int waiting)
        {
            if (_state == State.Live && waiting >= _maxWaiting && !frame.Deleted)
            {
                _state = State.Skimming;
            }
            if (IsSkimming)
            {
                Skim(frame);
            }
            if (_state != State.Live)
            {
                return false;
            }
            MoveCursor(frame);
            // Any other whole frame follows a gap, and is compared with the pairs of the mirror.
            if (_skimmed is not null && frame.Whole is WholeReason.Unspecified or WholeReason.HandedOver)
            {
                _skimmed.AddRange(frame.Events);
                frame.Events.Clear();
                frame.Events.AddRange(_skimmed);
            }
            _skimmed = null;
            return true;
        }

        /// <summary>Returns what to send now, given whether an update has yet to be answered.</summary>
        public FlowAction NextAction(int waiting, bool updating)
        {
            switch (_state)
            {
                case State.Live when _mustUpdate && !updating:
                    _mustUpdate = false;
                    return FlowAction.Update;
                case State.Skimming when waiting == 0:
                    _state = State.Leaving;
                    return FlowAction.Unsubscribe;
                case State.Suspended when waiting == 0:
                    _state = State.Resuming;
                    return FlowAction.Resume;
                case State.Suspended when _mustUnsubscribe:
                    _mustUnsubscribe = false;
                    return FlowAction.Unsubscribe;
                default:
                    return FlowAction.None;
            }
        }

        /// <summary>Returns whether a new stream should watch it.</summary>
        public bool Reconnect()
        {
            if (_state == State.Leaving)
            {
                _state = State.Resuming;
            }
            return _state != State.Suspended;
        }

        public void NoteWatched()
        {
            (Served, _mustUpdate) = (_cursorOptions, !ReferenceEquals(_cursorOptions, _watch.Options));
            if (_state == State.Resuming)
            {
                _state = State.Live;
            }
        }

        public void NoteUpdated(WatchWorldsRequest options)
        {
            (_watch.Options, Served, _mustUpdate) = (options, options, false);
            // The daemon takes the update of a suspended subscription for a new one.
            _mustUnsubscribe = _state == State.Suspended;
        }

        public void NoteUnsubscribed()
        {
            if (_state == State.Leaving)
            {
                _state = State.Suspended;
            }
        }

        private void Skim(Frame frame)
        {
            if (frame.Whole != WholeReason.Unspecified || !frame.Paused || _skimmed?.Count >= MaxSkimmedEvents)
            {
                (_state, _mustUnsubscribe) = (State.Suspended, true);
                return;
            }
            (_skimmed ??= new List<Event>()).AddRange(frame.Events);
            MoveCursor(frame);
        }

        private void MoveCursor(Frame frame)
        {
            _watch.Advance(frame);
            _cursorOptions = Served;
        }
    }
}
