using System;
using System.Collections.Generic;
using System.Linq;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>What a subscription has asked for and how far it has got: all that it needs to watch again.</summary>
    internal sealed class WatchState
    {
        private volatile WatchWorldsRequest _options;

        public WatchState(string world, WatchWorldsRequest? options)
        {
            World = world;
            _options = Normalize(options);
        }

        public string World { get; }

        /// <summary>From <see cref="Normalize"/>. It is replaced whole, and never changed.</summary>
        public WatchWorldsRequest Options
        {
            get => _options;
            set => _options = value;
        }

        /// <summary>Of the last frame that was not dropped, which may not have been taken yet.</summary>
        public Cursor? Cursor { get; private set; }

        /// <summary>The pairs that another process had seen start.</summary>
        public IEnumerable<Contact> InheritedContacts { get; private set; } = Array.Empty<Contact>();

        public static WatchState FromSaved(ReadOnlySpan<byte> bytes)
        {
            SavedCursor saved;
            try
            {
                saved = SavedCursor.Parser.ParseFrom(bytes);
            }
            catch (InvalidProtocolBufferException error)
            {
                throw new PhysdException(
                    StatusCode.InvalidArgument, $"cursor: is not a saved cursor: {error.Message}", cause: error);
            }
            if (saved.Watch?.Worlds.Count != 1 || saved.Watch.Cursors.Count > 1)
            {
                throw new PhysdException(StatusCode.InvalidArgument, "cursor: is not the saved cursor of one world");
            }
            Cursor? cursor = saved.Watch.Cursors.FirstOrDefault();
            if (cursor is not null)
            {
                cursor.HandedOver = true;
            }
            return new WatchState(saved.Watch.Worlds[0], saved.Watch)
            {
                Cursor = cursor,
                InheritedContacts = saved.Contacts
            };
        }

        /// <summary>Returns a copy of a caller's options, without the fields that the library sets.</summary>
        public static WatchWorldsRequest Normalize(WatchWorldsRequest? given)
        {
            WatchWorldsRequest options = given?.Clone() ?? new WatchWorldsRequest();
            options.Worlds.Clear();
            options.Cursors.Clear();
            (options.Subscription, options.InPlace, options.ShareShapes) = (0, false, true);
            return options;
        }

        public void Advance(Frame frame) => Cursor = CursorAt(frame);

        public Cursor CursorAt(Frame frame) => new() { World = World, Epoch = frame.Epoch, Sequence = frame.Sequence };

        public WatchWorldsRequest RequestFrom(Cursor? cursor, WatchWorldsRequest? options = null)
        {
            WatchWorldsRequest request = (options ?? Options).Clone();
            request.Worlds.Add(World);
            if (cursor is not null)
            {
                request.Cursors.Add(cursor);
            }
            return request;
        }
    }
}
