using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Transport
{
    /// <summary>Reads how a call ended, as gRPC's protocol over HTTP/2 lays it out.</summary>
    internal static class GrpcStatus
    {
        /// <summary>Returns the failure of a response that is not gRPC's, such as a proxy's page.</summary>
        public static PhysdException? OfForeign(HttpResponseMessage response, string server)
        {
            string type = response.Content?.Headers.ContentType?.MediaType ?? "";
            if (response.Headers.Contains("grpc-status") ||
                (response.StatusCode == HttpStatusCode.OK &&
                    type.StartsWith("application/grpc", StringComparison.Ordinal)))
            {
                return null;
            }
            StatusCode code = (int)response.StatusCode switch
            {
                400 => StatusCode.Internal,
                401 => StatusCode.Unauthenticated,
                403 => StatusCode.PermissionDenied,
                404 => StatusCode.Unimplemented,
                429 or 502 or 503 or 504 => StatusCode.Unavailable,
                _ => StatusCode.Unknown,
            };
            return new PhysdException(
                code, $"{server}: the answer is not gRPC, and has HTTP status {(int)response.StatusCode}");
        }

        /// <summary>Returns the failure of a response that has been read to its end, or null.</summary>
        public static PhysdException? Of(HttpResponseMessage response, string server)
        {
            // A call that fails before its first message has its status among the headers.
            HttpHeaders headers =
                response.Headers.Contains("grpc-status") ? response.Headers : response.TrailingHeaders;
            if (!int.TryParse(Find(headers, "grpc-status"), out int code))
            {
                return new PhysdException(StatusCode.Unavailable, $"{server}: the call ended with no status");
            }
            string message = Uri.UnescapeDataString(Find(headers, "grpc-message") ?? "");
            return code == 0
                ? null
                : new PhysdException((StatusCode)code, message, InfoIn(Find(headers, "grpc-status-details-bin")));
        }

        private static string? Find(HttpHeaders headers, string name) =>
            headers.TryGetValues(name, out IEnumerable<string>? values) ? values.First() : null;

        private static ErrorInfo? InfoIn(string? base64)
        {
            if (base64 is null)
            {
                return null;
            }
            try
            {
                // gRPC leaves out the padding.
                byte[] bytes = Convert.FromBase64String(base64.PadRight((base64.Length + 3) / 4 * 4, '='));
                ErrorDetail? detail = ErrorStatus.Parser.ParseFrom(bytes).Details
                    .FirstOrDefault(each => each.TypeUrl.EndsWith("/google.rpc.ErrorInfo", StringComparison.Ordinal));
                return detail is null ? null : ErrorInfo.Parser.ParseFrom(detail.Value);
            }
            catch (Exception error) when (error is FormatException or InvalidProtocolBufferException)
            {
                // Broken details must not hide the code and the message.
                return null;
            }
        }
    }
}
