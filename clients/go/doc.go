// Package physd is the client of physd, a daemon that hosts rigid-body worlds.
//
// [Connect] gives a [Client], which creates and finds worlds. A [World] makes one call at a time. A
// game server instead puts the inputs and frames of all its worlds on a [Session], and reads each
// world from the [Mirror] of a [Subscription].
//
// The messages are in the package physd/v1, whose comments describe every field. A method never
// changes or keeps a message that it is given. Failures are of the type [*Error].
package physd
