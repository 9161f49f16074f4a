using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using Physd;

/// <summary>The fleet's proxy stands before shard 0, and before a shard 1 that is down.</summary>
internal sealed class ProxyTests() : Fixture("--shard=0")
{
    public async Task WhatTheProxyRefusesIsNotRetried()
    {
        using Socket down = Bound();
        string shards = Path.GetTempFileName(), port = Address.Split(':')[1];
        File.WriteAllText(shards, $"127.0.0.1 {port} {PortOf(down)}\n127.0.0.1 {PortOf(down)} {PortOf(down)}\n");
        var start = new ProcessStartInfo("deploy/chart/proxy/run", [shards])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        foreach (string name in new[] { "PROXY_LISTEN", "PROXY_HTTP", "PROXY_STATUS" })
        {
            using Socket free = Bound();
            start.Environment[name] = $"127.0.0.1:{PortOf(free)}";
        }
        using Process proxy = Process.Start(start)!;
        try
        {
            await CheckRefusals(start.Environment["PROXY_LISTEN"]!).WaitAsync(TimeSpan.FromSeconds(50));
        }
        finally
        {
            proxy.Kill(entireProcessTree: true);
            File.Delete(shards);
        }
    }

    private static Socket Bound()
    {
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        return socket;
    }

    private static int PortOf(Socket socket) => ((IPEndPoint)socket.LocalEndPoint!).Port;

    private async Task CheckRefusals(string proxy)
    {
        await Client.CreateWorldAsync("0/w", new(), paused: true);
        using var client = new PhysdClient(proxy, new() { Handler = IsStandard ? new Http2Handler() : null });
        using Session session = client.OpenSession(new SessionOptions { OnError = _ => { } });
        // This waits for the proxy to start.
        await session.StepAsync(client.GetWorld("0/w"));
        // With retries, both would meet their deadline.
        TimeSpan timeout = TimeSpan.FromSeconds(20);
        await Fails(StatusCode.Unavailable, () => client.GetWorld("1/w").ApplyAsync(new(), timeout));
        await Fails(StatusCode.NotFound, () => session.StepAsync(client.GetWorld("7/w"), timeout: timeout));
        Check((await session.StepAsync(client.GetWorld("0/w"))).Tick == 2);
    }
}
