import Foundation

/// Writes a line with one system call, so that lines from several threads do not mix.
@Sendable
package func writeToStandardError(_ line: String) {
    // Writing to a pipe whose reader has gone would end the process.
    var state = pollfd(fd: STDERR_FILENO, events: Int16(POLLOUT), revents: 0)
    guard poll(&state, 1, 0) <= 0 || state.revents & Int16(POLLERR | POLLHUP) == 0 else { return }
    try? FileHandle.standardError.write(contentsOf: Data((line + "\n").utf8))
}
