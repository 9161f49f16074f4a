using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Google.Protobuf.WellKnownTypes;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>What a scene file holds.</summary>
    public sealed class ImportedScene
    {
        internal ImportedScene(Scene scene, IReadOnlyList<string> warnings)
        {
            Scene = scene;
            Warnings = warnings;
        }

        /// <summary>The scene, to create a world from.</summary>
        public Scene Scene { get; }

        /// <summary>What was approximated or skipped.</summary>
        public IReadOnlyList<string> Warnings { get; }
    }

    /// <summary>Reads a scene file with its buffers, and has the daemon convert it.</summary>
    internal static class SceneFile
    {
        private const long MaxUploadBytes = 256 << 20;

        public static async Task<ImportedScene> ImportAsync(
            IChannel connection, string path, bool meshesAsStatic, CallLimits limits)
        {
            var request = new ImportSceneRequest
            {
                FileName = "scene" + Path.GetExtension(path),
                Content = await ReadAsync(path, MaxUploadBytes, limits.Token).ConfigureAwait(false),
                MeshesAsStatic = meshesAsStatic,
            };
            List<string> omissions = await AddBuffersAsync(request, path, limits.Token).ConfigureAwait(false);
            var warnings = new List<string>();
            Part? PartOf(ImportSceneResponse response)
            {
                warnings.AddRange(response.Warnings);
                return response.ScenePart;
            }
            try
            {
                byte[] scene = await connection.DownloadAsync<ImportSceneResponse>(request, null, PartOf, limits)
                    .ConfigureAwait(false);
                return new ImportedScene(Scene.Parser.ParseFrom(scene), warnings);
            }
            catch (PhysdException error) when (error.Code == StatusCode.InvalidArgument)
            {
                throw error.WithMessage(string.Join("; ", omissions.Prepend($"{path}: {error.Message}")));
            }
        }

        /// <summary>Returns why any buffers were left out. That is no failure yet, since they may be unused.</summary>
        private static async Task<List<string>> AddBuffersAsync(
            ImportSceneRequest request, string path, CancellationToken token)
        {
            var omissions = new List<string>();
            if (Path.GetExtension(path).ToUpperInvariant() is not (".GLTF" or ".GLB"))
            {
                return omissions;
            }
            long room = MaxUploadBytes - request.Content.Length;
            foreach (string uri in BufferUris(request.Content.Span))
            {
                try
                {
                    request.Buffers[uri] = await ReadAsync(BufferPath(path, uri), room, token).ConfigureAwait(false);
                    room -= request.Buffers[uri].Length;
                }
                catch (Exception error)
                    when (error is IOException or UnauthorizedAccessException or ArgumentException or PhysdException)
                {
                    omissions.Add($"\"{uri}\" was not sent: {error.Message}");
                }
            }
            return omissions;
        }

        /// <summary>A malformed file gives none, and the daemon then says what is wrong with it.</summary>
        private static IEnumerable<string> BufferUris(ReadOnlySpan<byte> gltf)
        {
            // A GLB has a header of 12 bytes, and then the JSON's length, type and text.
            if (gltf.Length >= 20 && Encoding.ASCII.GetString(gltf[..4]) == "glTF")
            {
                gltf = gltf.Slice(
                    20, (int)Math.Min(BinaryPrimitives.ReadUInt32LittleEndian(gltf[12..]), gltf.Length - 20));
            }
            try
            {
                Value root = Value.Parser.ParseJson(Encoding.UTF8.GetString(gltf).TrimStart('\uFEFF'));
                return (Member(root, "buffers")?.ListValue ?? new ListValue()).Values
                    .Select(buffer => Member(buffer, "uri")?.StringValue ?? "")
                    .Where(uri => uri.Length > 0 && !uri.StartsWith("data:", StringComparison.OrdinalIgnoreCase))
                    .Distinct();
            }
            catch (IOException)
            {
                return Enumerable.Empty<string>();
            }
        }

        private static Value? Member(Value value, string name) =>
            value.StructValue is Struct members && members.Fields.TryGetValue(name, out Value? member) ? member : null;

        /// <summary>A downloaded glTF must not be able to send off any file that it names.</summary>
        private static string BufferPath(string gltfPath, string uri)
        {
            string folder = Path.GetDirectoryName(Path.GetFullPath(gltfPath))!
                .TrimEnd(Path.DirectorySeparatorChar) + Path.DirectorySeparatorChar;
            string path = Path.GetFullPath(Path.Combine(folder, Uri.UnescapeDataString(uri)));
            return path.StartsWith(folder, StringComparison.Ordinal)
                ? path
                : throw new ArgumentException("a buffer must lie in the glTF file's folder or below it");
        }

        private static async Task<ByteString> ReadAsync(string path, long room, CancellationToken token)
        {
            if (new FileInfo(path).Length > room)
            {
                throw new PhysdException(StatusCode.ResourceExhausted, $"{path}: an upload may be at most 256 MiB");
            }
            return UnsafeByteOperations.UnsafeWrap(await File.ReadAllBytesAsync(path, token).ConfigureAwait(false));
        }
    }
}
