using System.Text.Json.Nodes;
using Google.Protobuf;
using Physd;
using Physd.V1;

internal sealed class Driver
{
    private readonly Dictionary<string, WorldHandle> _worlds = [];
    private readonly Dictionary<ulong, Subscription> _subscriptions = [];
    private readonly List<(Func<Task<IMessage>> Wait, CancellationTokenSource Cancel)> _tickets = [];
    private PhysdClient _client = null!;
    private Session? _session;
    private Mirror _mirror = null!;
    private TimeSpan? _timeout;

    private Session Session => _session ??= _client.OpenSession();

    public async Task<object?> DoAsync(string action, Fields fields)
    {
        _timeout = fields.Take<double?>("timeout") is double seconds ? TimeSpan.FromSeconds(seconds) : null;
        return action switch
        {
            "connect" => Done(() => Connect(fields)),
            "create" => await CreateAsync(fields),
            "load" => (await _client.ImportSceneAsync(fields.Text("path"), timeout: _timeout)).Scene,
            "apply" => await World(fields).ApplyAsync(fields.As<ApplyCommandsRequest>(), _timeout),
            "query" => await World(fields).QueryAsync(fields.As<QueryWorldRequest>().Queries, _timeout),
            "step" => (await World(fields, "name").StepAsync(fields.As<StepWorldRequest>(), _timeout)).World.Tick,
            "restore" =>
                await Done(World(fields).RestoreAsync(fields.Text("save"), fields.Take<ulong>("epoch"), _timeout)),
            "fork" => Keep(await World(fields).ForkAsync(Paused<ForkWorldRequest>(fields), _timeout)).Name,
            "delete" => await Done(World(fields, "name").DeleteAsync(fields.Take<ulong>("epoch"), _timeout)),
            "list" => await ListAsync(fields),
            "claim" =>
                await Done(World(fields).ClaimAsync(fields.Text("owner"), fields.Take<ulong>("epoch"), _timeout)),
            "label" => await Done(World(fields).LabelAsync(Labels(fields)!, fields.Take<ulong>("epoch"), _timeout)),
            "status" => await World(fields).GetStatusAsync(includeGameState: true, timeout: _timeout),
            "step_worlds" => await StepWorldsAsync(fields),
            "send" => Send(fields),
            "wait" => await _tickets[fields.Take<int>("ticket")].Wait(),
            "cancel" => Done(_tickets[fields.Take<int>("ticket")].Cancel.Cancel),
            "subscribe" => Keep(await Session.WatchAsync(Watched(fields), fields.As<WatchWorldsRequest>(), _timeout)),
            "update" => await Done(Subscription(fields).UpdateAsync(
                Nested<WatchWorldsRequest>(fields.Take<JsonObject>("options")!), _timeout)),
            "unsubscribe" => Done(Subscription(fields).Dispose),
            "save_cursor" => Mirror(fields).SaveCursor(),
            "take_over" => Keep(await Session.TakeOverAsync(fields.Take<byte[]>("cursor"), _timeout)),
            "close_session" => Done(CloseSession),
            "watch" => await NextAsync(
                _mirror = await Watched(fields).MirrorAsync(fields.As<WatchWorldsRequest>(), timeout: _timeout)),
            "next" => await NextAsync(Mirror(fields)),
            "state" => State(Mirror(fields)),
            "pose" => Mirror(fields).PoseAt(fields.Take<ulong>("id"), fields.Take<double>("tick")),
            "packed_poses" => PackedPoses(Mirror(fields)),
            _ => throw new ArgumentException($"there is no action {action}"),
        };
    }

    private static object? Done(System.Action action)
    {
        action();
        return null;
    }

    private static async Task<object?> Done(Task task)
    {
        await task;
        return null;
    }

    private static Func<Task<IMessage>> Widen<T>(Future<T> future) where T : IMessage => async () => await future;

    private static T Nested<T>(JsonObject members) where T : IMessage, new() => new Fields(members).As<T>();

    private static Dictionary<string, string>? Labels(Fields fields) =>
        fields.Take<Dictionary<string, string>>("labels");

    private static T Paused<T>(Fields fields) where T : IMessage<T>, new()
    {
        T request = Nested<T>(new JsonObject { ["paused"] = fields.Take<bool?>("paused") ?? true });
        request.MergeFrom(fields.As<T>());
        return request;
    }

    private static double?[] Numbers(ReadOnlySpan<double> values) =>
        [.. values.ToArray().Select(value => double.IsNaN(value) ? (double?)null : value)];

    private static object State(Mirror mirror) => new
    {
        tick = mirror.Tick,
        epoch = mirror.Epoch,
        paused = mirror.Paused,
        overrunning = mirror.Overrunning,
        stop_reason = mirror.StopReason,
        settings = mirror.Settings,
        shapes = mirror.Shapes,
        bodies = mirror.Bodies.Values,
        colliders = mirror.Colliders.Values,
        joints = mirror.Joints.Values,
        contacts = mirror.Contacts,
    };

    private static object PackedPoses(Mirror mirror) =>
        new
        {
            ids = mirror.Ids.ToArray(),
            positions = mirror.Positions.ToArray(),
            rotations = mirror.Rotations.ToArray()
        };

    private void Connect(Fields fields)
    {
        var tls = new TlsOptions
        {
            Authority = fields.FileText("ca"),
            Certificate = fields.FileText("cert"),
            Key = fields.FileText("key")
        };
        var options = new ClientOptions
        {
            Token = fields.Take<string>("token"),
            Tls = (tls.Authority ?? tls.Certificate) is null ? null : tls
        };
        CloseSession();
        _worlds.Clear();
        _client = new PhysdClient(fields.Text("server"), options);
    }

    private void CloseSession()
    {
        _session?.Dispose();
        _session = null;
    }

    private WorldHandle Named(string name) => _worlds.GetValueOrDefault(name) ?? Keep(_client.GetWorld(name));

    private WorldHandle World(Fields fields, string key = "world") => Named(fields.Text(key));

    private WorldHandle Watched(Fields fields) => Named(fields.Take<string[]>("worlds")![0]);

    private WorldHandle Keep(WorldHandle world) => _worlds[world.Name] = world;

    private ulong Keep(Subscription subscription) => (_subscriptions[subscription.Id] = subscription).Id;

    private Subscription Subscription(Fields fields) => _subscriptions[fields.Take<ulong>("subscription")];

    private Mirror Mirror(Fields fields) => fields.Has("subscription") ? Subscription(fields).Mirror : _mirror;

    private async Task<object> CreateAsync(Fields fields)
    {
        WorldHandle world = Keep(await _client.CreateWorldAsync(Paused<CreateWorldRequest>(fields), _timeout));
        return new { name = world.Name, ids = world.BodyIds };
    }

    private async Task<object> ListAsync(Fields fields)
    {
        WorldList list = await _client.ListWorldsAsync(Labels(fields), _timeout);
        return new { names = list.Worlds.Select(world => world.Name), unreachable = list.UnreachableShards };
    }

    private async Task<object> StepWorldsAsync(Fields fields)
    {
        double[] values = fields.Take<double[]>("values") ?? [];
        bool partial = fields.Take<bool>("partial");
        StepWorldsRequest plan = fields.As<StepWorldsRequest>();
        SteppedWorlds stepped;
        IReadOnlyList<WorldFailure> failures = [];
        try
        {
            stepped = await _client.StepWorldsAsync([.. plan.Worlds.Select(Named)], plan, values, _timeout);
        }
        catch (StepWorldsException error) when (partial)
        {
            (stepped, failures) = (error.Result, error.Failures);
        }
        return new
        {
            failures = failures.Select(failure => new long[] { failure.Index, failure.Code }),
            poses = Numbers(stepped.Poses),
            velocities = Numbers(stepped.Velocities),
            joint_states = Numbers(stepped.JointStates),
            ticks = stepped.Ticks
        };
    }

    private async Task<Frame?> NextAsync(Mirror mirror)
    {
        Frame? frame = await mirror.NextAsync(_timeout);
        frame?.Bodies.Clear();
        return frame;
    }

    private int[] Send(Fields fields)
    {
        int first = _tickets.Count;
        Session.SendTogether(() =>
        {
            foreach (Input input in fields.As<ExchangeRequest>().Inputs)
            {
                var cancel = new CancellationTokenSource();
                _tickets.Add((Send(input, cancel.Token), cancel));
            }
        });
        return [.. Enumerable.Range(first, _tickets.Count - first)];
    }

    private Func<Task<IMessage>> Send(Input input, CancellationToken token) => input switch
    {
        { Apply: { } apply } => Widen(Session.ApplyAsync(Named(apply.World), apply, _timeout, token)),
        { Query: { } query } => Widen(Session.QueryAsync(Named(query.World), query.Queries, _timeout, token)),
        { Step: { } step } =>
            Widen(Session.StepAsync(Named(step.World), step.HasTicks ? step.Ticks : 1, step.Epoch, _timeout, token)),
        { Save: { } save } => Widen(Session.SaveAsync(Named(save.World), save.Save, save.Epoch, _timeout, token)),
        { Restore: { } restore } =>
            Widen(Session.RestoreAsync(Named(restore.World), restore.Save, restore.Epoch, _timeout, token)),
        { Pause: { Resume: true } resume } =>
            Widen(Session.ResumeAsync(Named(resume.World), resume.Epoch, _timeout, token)),
        { Pause: { } pause } => Widen(Session.PauseAsync(Named(pause.World), pause.Epoch, _timeout, token)),
        _ => throw new ArgumentException($"cannot send {input}"),
    };
}
