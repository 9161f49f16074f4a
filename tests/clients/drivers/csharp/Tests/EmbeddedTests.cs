using System.Collections;
using Google.Protobuf;
using Physd;
using Physd.V1;

/// <summary>The client with the engine in this process, compared with a real daemon.</summary>
internal sealed class EmbeddedTests : Fixture
{
    // These are random, or tell of a daemon's clock and streams.
    private static readonly string[] Unlike =
        ["epoch", "sequence", "server_time", "profile", "load", "encoded_frames", "event_count"];

    public Task CallsGiveTheDaemonsResults() => Compare(async (client, note) =>
    {
        ImportedScene file = await client.ImportSceneAsync("examples/scenes/wrecking_ball.json");
        WorldHandle world = await client.CreateWorldAsync("w", file.Scene, paused: true);
        note(file.Scene, file.Warnings, world.BodyIds, world.JointIds);
        note(await world.StepAsync(30), await world.SaveAsync("early"));
        note(await world.ApplyAsync(new Command { AddBody = Ball(900, x: 1, speed: 2) }), await world.StepAsync(90));
        var ray = new RayCast { Origin = Vector(1.5, 10, 0), Direction = Vector(0, -1, 0) };
        note(await world.QueryAsync(new Query { RayCast = ray }));
        note(await world.GetBodyAsync(900), await world.GetJointAsync(1), await world.ExportSceneAsync());
        note(world.ListBodiesAsync().ToBlockingEnumerable(), world.ListJointsAsync().ToBlockingEnumerable());
        WorldHandle fork = await world.ForkAsync("fork", paused: true);
        byte[] snapshot = await world.SnapshotAsync();
        note(await world.RestoreAsync("early"), await world.StepAsync(10), await fork.StepAsync(10));
        note(await world.GetStatusAsync(includeStateHash: true), await fork.GetStatusAsync(includeStateHash: true));
        note(await world.RestoreAsync(snapshot), await world.GetStatusAsync(includeStateHash: true));
        await world.DeleteSaveAsync("early");
        note(await world.ResetAsync(), await (await client.FindWorldAsync("w")).StepAsync());
        await fork.DeleteAsync();
        note((await client.ListWorldsAsync()).Worlds);
    });

    public Task ErrorsAreTheDaemons() => Compare(async (client, note) =>
    {
        WorldHandle world = await client.CreateWorldAsync("w", new Scene { Bodies = { Ball(1) } }, paused: true);
        // Each is a task that fails, and none throws as it is made.
        foreach (Task call in new Task[]
        {
            client.CreateWorldAsync("w", new Scene()),
            client.CreateWorldAsync("x", new Scene { Bodies = { new Body { Mass = -1 } } }),
            client.GetWorld("none").GetStatusAsync(),
            client.GetWorld("none").MirrorAsync(),
            world.ApplyAsync(new Command { AddBody = Ball(2) }, new Command { RemoveBody = new() { Id = 77 } }),
            world.StepAsync(0),
            world.GetBodyAsync(77),
            world.SnapshotAsync("none"),
        })
        {
            PhysdException error = await Throws<PhysdException>(() => call);
            note(error.Code, error.Reason, error.Field, error.Message);
        }
        note(await world.GetStatusAsync(includeStateHash: true));
    });

    public Task AMirrorIsTheDaemons() => Compare(async (client, note) =>
    {
        ImportedScene file = await client.ImportSceneAsync("examples/scenes/drop.json");
        WorldHandle world = await client.CreateWorldAsync("w", file.Scene, paused: true);
        using Mirror mirror = await world.MirrorAsync(new WatchWorldsRequest { IncludeVelocities = true });
        async Task NoteUntil(Func<Frame, bool> arrived)
        {
            var events = new List<Event>();
            Frame frame;
            do
            {
                frame = (await mirror.NextAsync())!;
                events.AddRange(frame.Events);
            }
            while (!arrived(frame));
            note(mirror.Tick, events, mirror.Ids.ToArray().Select(id => mirror.Bodies[id]), mirror.Contacts);
        }
        await NoteUntil(frame => frame.Whole == WholeReason.First);
        await world.StepAsync(40);
        await NoteUntil(frame => frame.Tick == 40);
        await world.ApplyAsync(new Command { RemoveBody = new() { Id = 2 } }, new Command { AddBody = Ball(7, 5) });
        await world.StepAsync(20);
        await NoteUntil(frame => frame.Tick == 60);
        await world.ResetAsync();
        await NoteUntil(frame => frame.Whole == WholeReason.Restored);
        await world.StepAsync(45);
        await world.DeleteAsync();
        await NoteUntil(frame => frame.Deleted);
        Check(await mirror.NextAsync() is null);
    });

    public async Task AMirrorThatIsNotReadGetsMergedFrames()
    {
        using PhysdClient client = PhysdClient.Embedded();
        WorldHandle world = await Moving(client);
        Mirror mirror = await world.MirrorAsync();
        for (int i = 0; i < 200; i++)
        {
            await world.StepAsync();
        }
        Check(mirror.Poll().Count < 70 && mirror.Tick == 200 && mirror.Poll().Count == 0);
        Near(mirror.Positions[2], 200, 0.01);
        Check((await world.GetStatusAsync()).SubscriberCount == 1);
        mirror.Dispose();
        Check((await world.GetStatusAsync()).SubscriberCount == 0);
    }

    public async Task ThreadsTakeTurnsAndWakeAMirror()
    {
        using PhysdClient client = PhysdClient.Embedded();
        WorldHandle world = await Moving(client);
        using Mirror mirror = await world.MirrorAsync();
        Task<int> reader = Task.Run(() => mirror.ToBlockingEnumerable().Count());
        ulong[] ticks = await Task.WhenAll(Enumerable.Range(0, 500).Select(_ => Task.Run(async () =>
        {
            ulong tick = (await world.StepAsync()).Frame.Tick;
            Check(world.ReadPoses().Positions[2] >= tick - 0.01);
            return tick;
        })));
        Check(ticks.Distinct().Count() == 500);
        await world.DeleteAsync();
        Check(await reader > 2 && mirror.Deleted);
        Near(mirror.Positions[2], 500, 0.01);
    }

    public async Task DisposingEndsCallsAndMirrors()
    {
        PhysdClient client = PhysdClient.Embedded();
        WorldHandle world = await Moving(client);
        await Throws<OperationCanceledException>(() => world.StepAsync(cancellationToken: new(canceled: true)));
        using Mirror mirror = await world.MirrorAsync();
        Check(mirror.Poll().Single().Tick == 0);
        ValueTask<Frame?> waiting = mirror.NextAsync();
        client.Dispose();
        Check(await waiting is null);
        await Fails(StatusCode.Cancelled, () => world.StepAsync());
        await Fails(StatusCode.Cancelled, () => client.ListWorldsAsync());
        await Fails(StatusCode.Cancelled, () => Task.FromResult(world.ReadPoses()));
    }

    public async Task PackedPosesAreThoseOfTheBodiesThatAreNotStatic()
    {
        using PhysdClient client = PhysdClient.Embedded();
        WorldHandle world = await client.CreateWorldAsync(
            "w", new Scene { Bodies = { new Body { Id = 1, Type = BodyType.Static } } });
        PackedPoses poses = world.ReadPoses();
        Check(poses.Count == 0 && poses.IndexOf(1) == -1);
        Body spinning = Ball(9, x: 3, speed: 2);
        spinning.AngularVelocity = Vector(0, 1, 0);
        await world.ApplyAsync(new Command { AddBody = spinning }, new Command { AddBody = Ball(5) });
        await world.StepAsync(60);
        Check(world.ReadPoses(poses) == poses && poses.Ids is [5, 9] && poses.IndexOf(9) == 1);
        Body body = await world.GetBodyAsync(9);
        Check(Vector(poses.Positions[3], poses.Positions[4], poses.Positions[5]).Equals(body.Position));
        Near(poses.Rotations[5], Math.Sin(0.5), 0.02);
        Near(poses.LinearVelocities[5], 2, 1e-3);
        Near(poses.AngularVelocities[4], body.AngularVelocity.Y, 1e-6);
        await Fails(StatusCode.NotFound, () => Task.FromResult(client.GetWorld("none").ReadPoses()));
        await Fails(StatusCode.InvalidArgument, () => Task.FromResult(client.GetWorld("w\0x").ReadPoses()));
        await Fails(StatusCode.Unimplemented, () => Task.FromResult(Client.GetWorld("w").ReadPoses()));
    }

    public async Task WhatNeedsADaemonIsUnimplemented()
    {
        using PhysdClient client = PhysdClient.Embedded();
        WorldHandle world = await Moving(client);
        Check((await world.GetStatusAsync()).Paused);
        foreach (Func<Task> call in new Func<Task>[]
        {
            () => Task.FromResult(client.OpenSession()),
            () => client.StepWorldsAsync([world], new StepWorldsRequest()),
            () => world.ResumeAsync(),
            () => world.RenewLeaseAsync(),
            () => world.ClaimAsync("me"),
            () => world.MirrorAsync(new WatchWorldsRequest { Every = 2 }),
            () => client.CreateWorldAsync(new CreateWorldRequest { Name = "x", LeaseSeconds = 5 }),
        })
        {
            await Fails(StatusCode.Unimplemented, call);
        }
    }

    public async Task AWrongPathSaysHowToBuildTheLibrary()
    {
        string path = Path.Combine(AppContext.BaseDirectory, "none.so");
        PhysdException error = await Throws<PhysdException>(() => Task.FromResult(PhysdClient.Embedded(path)));
        Check(IsStandard
            ? error.Code == StatusCode.Unimplemented
            : error.Message.Contains("scripts/build-embedded") && error.Message.Contains(path));
    }

    /// <summary>Its ball goes 1 m along z in a tick.</summary>
    private static Task<WorldHandle> Moving(PhysdClient client) =>
        client.CreateWorldAsync("w", new Scene { Bodies = { Ball(1, speed: 60) } });

    private static string Text(object? value) => value switch
    {
        IMessage message => "{" + string.Join(", ", message.Descriptor.Fields.InFieldNumberOrder()
            .Where(field => !Unlike.Contains(field.Name))
            .Select(field => $"{field.Name}: {Text(field.Accessor.GetValue(message))}")) + "}",
        IDictionary map => Text(map.Keys.Cast<object>().Select(key => $"{key}: {Text(map[key])}").Order()),
        IEnumerable items and not string => $"[{string.Join(", ", items.Cast<object>().Select(Text))}]",
        _ => $"{value}",
    };

    private delegate void Note(params object[] results);

    private async Task Compare(Func<PhysdClient, Note, Task> script)
    {
        using PhysdClient local = PhysdClient.Embedded();
        List<string> own = [], daemons = [];
        await script(local, results => own.AddRange(results.Select(Text)));
        await script(Client, results => daemons.AddRange(results.Select(Text)));
        Check(own.Count > 0 && own.Count == daemons.Count);
        for (int i = 0; i < own.Count; i++)
        {
            int from = Math.Max(0, own[i].AsSpan().CommonPrefixLength(daemons[i]) - 100);
            string Around(string text) => text.Substring(from, Math.Min(200, text.Length - from));
            Check(own[i] == daemons[i], $"result {i}, {Around(own[i])}, is {Around(daemons[i])}");
        }
    }
}
