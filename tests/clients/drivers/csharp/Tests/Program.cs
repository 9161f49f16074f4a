// Tests what the suite of all clients cannot reach through a driver. Each public method of a
// class that derives from Fixture is a test, and gets a daemon of its own.

using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using Physd;

var build = typeof(PhysdClient).Assembly.GetCustomAttribute<TargetFrameworkAttribute>()!;
Console.WriteLine($"Testing the build for {build.FrameworkName}");
// The build for .NET Standard leaves finding the library to its host, as to Unity.
if (build.FrameworkName.StartsWith(".NETStandard") &&
    Environment.GetEnvironmentVariable("PHYSD_LIBRARY") is { Length: > 0 } library)
{
    NativeLibrary.SetDllImportResolver(typeof(PhysdClient).Assembly, (_, _, _) => NativeLibrary.Load(library));
}
int passed = 0, failed = 0;
foreach (Type type in typeof(Fixture).Assembly.GetTypes().Where(type => type.IsSubclassOf(typeof(Fixture))))
{
    foreach (MethodInfo test in type.GetMethods(
        BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly))
    {
        using var fixture = (Fixture)Activator.CreateInstance(type)!;
        try
        {
            await ((Task?)test.Invoke(fixture, null) ?? Task.CompletedTask).WaitAsync(TimeSpan.FromMinutes(1));
            passed++;
        }
        catch (Exception error)
        {
            Console.WriteLine($"FAILED {type.Name}.{test.Name}: {error}");
            failed++;
        }
    }
}
Console.WriteLine($"{passed} passed, {failed} failed");
return failed == 0 && passed > 0 ? 0 : 1;
