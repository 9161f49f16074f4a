namespace Physd
{
    /// <summary>The status codes of gRPC.</summary>
    public enum StatusCode
    {
        /// <summary>It succeeded.</summary>
        Ok = 0,
        /// <summary>Its session or client was closed.</summary>
        Cancelled = 1,
        /// <summary>The answer was not understood.</summary>
        Unknown = 2,
        /// <summary>A value is out of range, or a file is broken.</summary>
        InvalidArgument = 3,
        /// <summary>Its time ran out. A write may or may not have been done.</summary>
        DeadlineExceeded = 4,
        /// <summary>There is no such world, save, body, collider, joint or shape.</summary>
        NotFound = 5,
        /// <summary>The name or id is taken.</summary>
        AlreadyExists = 6,
        /// <summary>The token does not allow it.</summary>
        PermissionDenied = 7,
        /// <summary>It is past a limit, or the daemon takes no more.</summary>
        ResourceExhausted = 8,
        /// <summary>The world or the body is not in a state that allows it.</summary>
        FailedPrecondition = 9,
        /// <summary>The world has another epoch or another owner.</summary>
        Aborted = 10,
        /// <summary>Its tick has been taken, or is outside the history.</summary>
        OutOfRange = 11,
        /// <summary>The server has no such call.</summary>
        Unimplemented = 12,
        /// <summary>The daemon's storage failed, or it sent a broken message.</summary>
        Internal = 13,
        /// <summary>The daemon cannot be reached. A write may or may not have been done.</summary>
        Unavailable = 14,
        /// <summary>The daemon's stored data is damaged.</summary>
        DataLoss = 15,
        /// <summary>The token is missing or wrong.</summary>
        Unauthenticated = 16,
    }
}
