// Tests what the suite of all clients cannot reach through a driver. Each public method of a
// class that derives from Fixture is a test, and gets a daemon of its own.

using System.Reflection;
using System.Runtime.Versioning;
using Physd;

var build = typeof(PhysdClient).Assembly.GetCustomAttribute<TargetFrameworkAttribute>()!;
Console.WriteLine($"Testing the build for {build.FrameworkName}");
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
