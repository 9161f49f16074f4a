using System;
using System.Runtime.InteropServices;

namespace Physd.Embedded
{
    /// <summary>Finds the shared library, and declares the functions of physd/embedded.h.</summary>
    internal static class Library
    {
        // Windows ignores case, so "physd" would be this assembly's own file.
        private const string Name = "libphysd";

#if NET
        private static readonly object Gate = new();
        private static IntPtr _loaded;
#endif

        /// <summary>Returns a new engine, of the library at the path or else of the usual one.</summary>
        public static EngineHandle Open(string? path)
        {
            try
            {
                Choose(path);
                return physd_open();
            }
            catch (Exception error)
                when (error is DllNotFoundException or BadImageFormatException or EntryPointNotFoundException)
            {
                throw new PhysdException(
                    StatusCode.FailedPrecondition,
                    "cannot load the embedded engine. Build it with scripts/build-embedded, and then pack the " +
                    $"package again or set PHYSD_LIBRARY to the library's path. {error.Message}", cause: error);
            }
        }

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        public static extern void physd_close(IntPtr engine);

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        public static extern int physd_call(EngineHandle engine, byte[] method, byte[] request, nuint size);

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr physd_response(EngineHandle engine);

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        public static extern nuint physd_response_size(EngineHandle engine);

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        public static extern int physd_read_poses(EngineHandle engine, byte[] world, out NativePoses poses);

        [DllImport(Name, CallingConvention = CallingConvention.Cdecl)]
        private static extern EngineHandle physd_open();

#if NET
        /// <summary>The functions are bound once, so a process keeps the first library that it loads.</summary>
        private static void Choose(string? path)
        {
            lock (Gate)
            {
                if (_loaded == IntPtr.Zero)
                {
                    _loaded = Load(path ?? Environment.GetEnvironmentVariable("PHYSD_LIBRARY"));
                    NativeLibrary.SetDllImportResolver(
                        typeof(Library).Assembly, (name, _, _) => name == Name ? _loaded : IntPtr.Zero);
                }
                else if (path is not null && Load(path) != _loaded)
                {
                    throw new PhysdException(
                        StatusCode.FailedPrecondition, $"library: this process has loaded another than {path}");
                }
            }
        }

        private static IntPtr Load(string? path)
        {
            IntPtr library = string.IsNullOrEmpty(path)
                ? NativeLibrary.Load(Name, typeof(Library).Assembly, null)
                : NativeLibrary.Load(System.IO.Path.GetFullPath(path));
            // This throws for a library that is not physd's.
            NativeLibrary.GetExport(library, nameof(physd_open));
            return library;
        }
#else
        private static void Choose(string? path)
        {
            if (path is not null)
            {
                throw new PhysdException(
                    StatusCode.Unimplemented,
                    "library: .NET Standard cannot load one by its path, so put it among the native plug-ins");
            }
        }
#endif
    }

    /// <summary>A physd_engine.</summary>
    internal sealed class EngineHandle : SafeHandle
    {
        public EngineHandle() : base(IntPtr.Zero, ownsHandle: true)
        {
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Library.physd_close(handle);
            return true;
        }
    }

    /// <summary>A physd_poses.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal readonly struct NativePoses
    {
        public readonly nuint Count;
        public readonly IntPtr Ids, Positions, Rotations, LinearVelocities, AngularVelocities;
    }
}
