/// Where a document stops being JSON, and why.
struct JSONSyntaxError: Error {
    let offset: Int
    let expectation: String

    init(_ expectation: String, at offset: Int) {
        self.offset = offset
        self.expectation = expectation
    }

    /// The error for a caller, with a line and a column.
    func problem(in text: JSONText) -> Problem {
        var (line, column) = (1, 1)
        for byte in text.bytes.prefix(offset) where !UTF8.isContinuation(byte) {
            (line, column) = byte == UInt8(ascii: "\n") ? (line + 1, 1) : (line, column + 1)
        }
        let detail = "column \(column): \(cause(in: text))"
        var problem = Problem(.undecodable, "Invalid JSON at line \(line), \(detail)")
        problem.messageWithinLine = "Invalid JSON at \(detail)"
        return problem
    }

    private func cause(in text: JSONText) -> String {
        guard offset < text.count else { return "the text ends too soon" }
        func startsWith(_ marks: String...) -> Bool { marks.contains { text.bytes[offset...].starts(with: $0.utf8) } }
        let json5 = "JSONCoding(decoder: { $0.allowsJSON5 = true })"
        if startsWith("NaN", "Infinity") { return "NaN and Infinity are not JSON; \(json5) reads them into a model" }
        if startsWith("//", "/*") { return "a comment is not JSON; \(json5) skips it for a model" }
        if startsWith("```") { return "a Markdown code fence is not JSON; take the text from inside it" }
        let previous: Int? = (0..<offset).last { !text[$0].isWhitespace }
        if startsWith("]", "}"), let previous, text[previous] == UInt8(ascii: ",") {
            return "a trailing comma is not JSON"
        }
        return expectation
    }
}
