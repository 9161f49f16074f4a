import { Code, ConnectError } from "@connectrpc/connect";

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof ConnectError && codes.includes(error.code);
}

export function isUnreachable(error: unknown): boolean {
  return hasCode(error, Code.Unavailable, Code.DeadlineExceeded);
}
