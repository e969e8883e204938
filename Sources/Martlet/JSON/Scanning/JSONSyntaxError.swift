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
        let before: [UInt8] = text.array(in: 0..<min(offset, text.count))
        let line = before.count { $0 == UInt8(ascii: "\n") } + 1
        let lineSoFar: [UInt8] = before.reversed().prefix { $0 != UInt8(ascii: "\n") }
        let column = lineSoFar.count { !UTF8.isContinuation($0) } + 1
        let detail = "column \(column): \(cause(in: text))"
        var problem = Problem(.undecodable, "Invalid JSON at line \(line), \(detail)")
        problem.messageWithinLine = "Invalid JSON at \(detail)"
        return problem
    }

    private func cause(in text: JSONText) -> String {
        guard offset < text.count else { return "the text ends too soon" }
        guard text.matches("NaN", at: offset) || text.matches("Infinity", at: offset) else { return expectation }
        return "NaN and Infinity are not JSON; JSONCoding(decoder: { $0.allowsJSON5 = true }) reads them into a model"
    }
}
