using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Versioning;
using Physd;
using Physd.V1;

/// <summary>A daemon from the folder PHYSD_BIN, a client of it, and checks.</summary>
internal abstract class Fixture : IDisposable
{
    protected static readonly bool IsStandard =
        typeof(PhysdClient).Assembly.GetCustomAttribute<TargetFrameworkAttribute>()!
            .FrameworkName.StartsWith(".NETStandard");

    private readonly Process _daemon;

    protected Fixture(string flags = "")
    {
        string program = Path.Combine(Environment.GetEnvironmentVariable("PHYSD_BIN")!, "physd");
        var start = new ProcessStartInfo(program, $"serve --listen=127.0.0.1:0 --http=off {flags}")
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        start.Environment.Remove("PHYSD_BIN");
        _daemon = Process.Start(start)!;
        _daemon.BeginErrorReadLine();
        Address = _daemon.StandardOutput.ReadLine()!.Split(' ')[^1];
        Client = new PhysdClient(Address, new ClientOptions { Handler = IsStandard ? new Http2Handler() : null });
    }

    protected string Address { get; }

    protected PhysdClient Client { get; }

    public void Dispose()
    {
        Client.Dispose();
        StopDaemon();
        _daemon.Dispose();
    }

    protected static void Check(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
    {
        if (!condition)
        {
            throw new InvalidOperationException($"it is not so that {text}");
        }
    }

    protected static void Near(double actual, double expected, double tolerance,
        [CallerArgumentExpression(nameof(actual))] string text = "") =>
        Check(Math.Abs(actual - expected) <= tolerance,
            $"{text}, which is {actual}, is within {tolerance} of {expected}");

    protected static async Task<T> Throws<T>(Func<Task> action) where T : Exception
    {
        try
        {
            await action();
        }
        catch (T error)
        {
            return error;
        }
        throw new InvalidOperationException($"there was no {typeof(T).Name}");
    }

    protected static async Task Fails(StatusCode code, Func<Task> action)
    {
        PhysdException error = await Throws<PhysdException>(action);
        Check(error.Code == code, $"{error.Code} ({error.Message}) is {code}");
    }

    protected static async Task Until(Func<bool> condition)
    {
        while (!condition())
        {
            await Task.Delay(5);
        }
    }

    protected static Vector3 Vector(double x, double y, double z) => new() { X = x, Y = y, Z = z };

    /// <summary>A ball of 1 kg that does not fall. Its moment of inertia is 0.1.</summary>
    protected static Body Ball(ulong id, double x = 0, double speed = 0) => new()
    {
        Id = id,
        Mass = 1,
        GravityScale = 0,
        Position = Vector(x, 0, 0),
        LinearVelocity = Vector(0, 0, speed),
        Colliders = { new Collider { Shape = new Shape { Sphere = new Sphere { Radius = 0.5 } } } },
    };

    protected Task<WorldHandle> Create(params Body[] bodies) =>
        Client.CreateWorldAsync("w", new Scene { Bodies = { bodies } }, paused: true);

    protected void StopDaemon()
    {
        _daemon.Kill();
        _daemon.WaitForExit();
    }
}

/// <summary>
/// As the handler that a Unity program supplies, it speaks HTTP/2 with no TLS. It counts the writes of requests.
/// </summary>
internal sealed class Http2Handler() : DelegatingHandler(new SocketsHttpHandler { UseProxy = false })
{
    private int _flushes;

    public int Flushes => Volatile.Read(ref _flushes);

    protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken token)
    {
        request.VersionPolicy = HttpVersionPolicy.RequestVersionExact;
        request.Content = new CountedContent(request.Content!, this);
        return base.SendAsync(request, token);
    }

    private sealed class CountedContent : HttpContent
    {
        private readonly HttpContent _inner;
        private readonly Http2Handler _handler;

        public CountedContent(HttpContent inner, Http2Handler handler) =>
            (_inner, _handler, Headers.ContentType) = (inner, handler, inner.Headers.ContentType);

        protected override Task SerializeToStreamAsync(Stream stream, System.Net.TransportContext? context) =>
            _inner.CopyToAsync(new CountedStream(stream, _handler));

        protected override bool TryComputeLength(out long length) => (length = -1) > 0;
    }

    private sealed class CountedStream(Stream inner, Http2Handler handler) : MemoryStream
    {
        public override Task WriteAsync(byte[] bytes, int offset, int count, CancellationToken token) =>
            inner.WriteAsync(bytes, offset, count, token);

        public override ValueTask WriteAsync(ReadOnlyMemory<byte> bytes, CancellationToken token = default) =>
            inner.WriteAsync(bytes, token);

        public override Task FlushAsync(CancellationToken token)
        {
            Interlocked.Increment(ref handler._flushes);
            return inner.FlushAsync(token);
        }
    }
}
