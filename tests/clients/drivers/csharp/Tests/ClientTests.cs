using Physd;
using Physd.V1;

internal sealed class ClientTests : Fixture
{
    public async Task AWorldComesBackFromEachKindOfCopy()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        await world.StepAsync(2);
        Check(await world.SaveAsync("two") == 2);
        await world.StepAsync(3);
        byte[] ofSave = await world.SnapshotAsync("two"), ofNow = await world.SnapshotAsync();
        Scene exported = await world.ExportSceneAsync();
        async Task Travelled(Task restore, double metres)
        {
            await restore;
            Near((await world.GetBodyAsync(1)).Position.Z, metres, 1e-4);
        }
        await Travelled(world.RestoreAsync(ofSave), 2);
        await Travelled(world.RestoreAsync(ofNow), 5);
        await Travelled(world.ResetAsync(), 0);
        await Travelled(world.RestoreAsync("two"), 2);
        await Travelled(world.ResetAsync(exported), 5);
        await world.DeleteSaveAsync("two");
        await Fails(StatusCode.NotFound, () => world.RestoreAsync("two"));
    }

    public async Task EveryWriteHasItsEpochAndItsFence()
    {
        WorldHandle owner = await Client.CreateWorldAsync(
            new CreateWorldRequest { Name = "w", Paused = true, Owner = "a", LeaseSeconds = 60 });
        WorldHandle stranger = await Client.FindWorldAsync("w");
        using Session session = Client.OpenSession(new SessionOptions { OnError = _ => { } });
        Func<WorldHandle, ulong, Task>[] writes =
        [
            (world, epoch) => world.ApplyAsync(new ApplyCommandsRequest { Epoch = epoch }),
            (world, epoch) => world.StepAsync(1, epoch),
            (world, epoch) => world.ResumeAsync(epoch),
            (world, epoch) => world.PauseAsync(epoch),
            (world, epoch) => world.SaveAsync("s", epoch),
            (world, epoch) => world.RestoreAsync("s", epoch),
            (world, epoch) => world.DeleteSaveAsync("s", epoch),
            (world, epoch) => world.ResetAsync(epoch: epoch),
            (world, epoch) => world.RenewLeaseAsync(epoch),
            (world, epoch) => world.LabelAsync(new Dictionary<string, string> { ["a"] = "b" }, epoch),
            (world, epoch) => session.ApplyAsync(world, new ApplyCommandsRequest { Epoch = epoch }),
            (world, epoch) => session.StepAsync(world, 1, epoch),
            (world, epoch) => session.ResumeAsync(world, epoch),
            (world, epoch) => session.PauseAsync(world, epoch),
            (world, epoch) => session.SaveAsync(world, "s", epoch),
            (world, epoch) => session.RestoreAsync(world, "s", epoch),
        ];
        foreach (Func<WorldHandle, ulong, Task> write in writes)
        {
            ulong epoch = (await stranger.GetStatusAsync()).Epoch;
            Check((await Throws<PhysdException>(() => write(stranger, epoch))).Reason == "FENCED");
            Check((await Throws<PhysdException>(() => write(owner, epoch + 1))).Reason == "WRONG_EPOCH");
            await write(owner, epoch);
        }
    }

    public async Task ListsGoThroughEveryPage()
    {
        ulong[] ids = [.. Enumerable.Range(1, 2100).Select(id => (ulong)id)];
        var scene = new Scene
        {
            Bodies = { ids.Select(id => Ball(id, 2.0 * id)) },
            Joints = { ids.Skip(1).Select(id => new Joint { Id = id, BodyA = id - 1, BodyB = id, Distance = new() }) },
        };
        WorldHandle world = await Client.CreateWorldAsync("w", scene, paused: true);
        Check(world.ListBodiesAsync().ToBlockingEnumerable().Select(body => body.Id).SequenceEqual(ids));
        Check(world.ListJointsAsync().ToBlockingEnumerable().Select(joint => joint.Id).SequenceEqual(world.JointIds));
        Check((await world.GetJointAsync(9)).BodyA == 8);
        Check((await Client.CallAsync<GetDaemonResponse>(new GetDaemonRequest())).Daemon.WorldCount == 1);
    }

    public async Task ALongCallEndsByItsTokenItsDeadlineOrItsClient()
    {
        var scene = new Scene
        {
            Settings = new WorldSettings { Substeps = 256 },
            Bodies = { Enumerable.Range(1, 500).Select(i => Ball(0, 2 * i, 1)) }
        };
        WorldHandle world = await Client.CreateWorldAsync("w", scene, paused: true);
        using var cancel = new CancellationTokenSource(50);
        Task cancelled = world.StepAsync(1_000_000, cancellationToken: cancel.Token);
        Check((await Throws<OperationCanceledException>(() => cancelled)).CancellationToken == cancel.Token &&
            cancelled.IsCanceled);
        await Fails(
            StatusCode.DeadlineExceeded, () => world.StepAsync(1_000_000, timeout: TimeSpan.FromMilliseconds(50)));
        Task closed = world.StepAsync(1_000_000);
        Client.Dispose();
        await Fails(StatusCode.Cancelled, () => closed);
        await Fails(StatusCode.Cancelled, () => world.GetStatusAsync());
    }

    public async Task AFailureOfOneWorldStillGivesTheOthers()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        var plan = new StepWorldsRequest { Ticks = 3, Bodies = { 1 } };
        var error = await Throws<StepWorldsException>(
            () => Client.StepWorldsAsync([Client.GetWorld("none"), world], plan));
        Check(error.Reason == "WORLD_NOT_FOUND" && error.Failures.Single().Index == 0 &&
            double.IsNaN(error.Result.Poses[2]));
        Near(error.Result.Poses[7 + 2], 3, 1e-4);
    }

    public async Task AGltfSendsOnlyTheBuffersInItsFolder()
    {
        string folder = Directory.CreateTempSubdirectory().FullName;
        byte[] triangle = [.. new float[] { 0, 0, 0, 1, 0, 0, 0, 0, 1 }.SelectMany(BitConverter.GetBytes)];
        Task<ImportedScene> Import(string uri)
        {
            File.WriteAllText($"{folder}/level/a.gltf", $$$"""
                {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
                 "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
                 "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
                 "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "{{{uri}}}", "byteLength": 36}]}
                """);
            return Client.ImportSceneAsync($"{folder}/level/a.gltf", meshesAsStatic: true);
        }
        Directory.CreateDirectory($"{folder}/level");
        File.WriteAllBytes($"{folder}/level/my mesh.bin", triangle);
        File.WriteAllBytes($"{folder}/level.bin", triangle);
        Check((await Import("my%20mesh.bin")).Scene.Bodies.Count == 1);
        foreach (string outside in new[] { "../level.bin", "%2E%2E/level.bin", $"{folder}/level.bin" })
        {
            Check((await Throws<PhysdException>(() => Import(outside))).Message.Contains(
                "must lie in the glTF file's folder"));
        }
        Directory.Delete(folder, recursive: true);
    }

    public async Task OptionsThatCannotWorkAreRefused()
    {
        Task Connect(string server, ClientOptions options) =>
            Task.Run(() => new PhysdClient(server, options).Dispose());
        using var handler = new Http2Handler();
        await Fails(StatusCode.InvalidArgument, () => Connect("unix:s", new ClientOptions { Handler = handler }));
        await Fails(StatusCode.InvalidArgument,
            () => Connect(Address, new ClientOptions { Handler = handler, Tls = new() { Authority = "x" } }));
        await Fails(
            StatusCode.InvalidArgument, () => Connect($"http://{Address}", new ClientOptions { Handler = handler }));
        await Fails(StatusCode.InvalidArgument,
            () => Connect(Address, new ClientOptions { Tls = IsStandard ? null : new() { Authority = "x" } }));
    }
}
