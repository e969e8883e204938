import Foundation

/// Prints a title and the closure's own source, and then runs it. So the code that is shown is the code that ran.
@MainActor
func stop(_ title: String, file: String = #filePath, line: Int = #line, _ body: () async throws -> Void) async throws {
    print("\n== \(title) ==\n")
    // The source is missing if the program has been moved out of its checkout.
    let source = (try? String(contentsOfFile: file, encoding: .utf8)) ?? ""
    let indent = "    "
    let code: ArraySlice<String> = source.components(separatedBy: "\n").dropFirst(line).prefix { $0 != indent + "}" }
    for text in code { print(text.dropFirst(indent.count)) }
    print()
    try await body()
}

/// Fails the tour when a step does not show what it claims, so that CI notices.
func expect(_ condition: Bool, file: String = #fileID, line: Int = #line) throws {
    struct UnexpectedResult: Error { let place: String }
    if !condition { throw UnexpectedResult(place: "\(file):\(line)") }
}
