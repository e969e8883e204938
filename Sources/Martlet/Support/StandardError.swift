import Foundation

/// In one write, so that lines from several threads do not mix.
@Sendable
func writeToStandardError(_ line: String) { try? FileHandle.standardError.write(contentsOf: Data((line + "\n").utf8)) }
