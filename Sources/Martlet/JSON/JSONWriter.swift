/// Writes JSON text without recursion, so that depth costs no thread stack.
struct JSONWriter {
    /// An array or object that has been begun, and how many of its children have.
    private typealias OpenContainer = (container: JSON, written: Int)

    private var output: [UInt8] = []

    /// With `strict`, NaN, an infinity or too deep a nesting is an error. A description writes them all the same.
    static func write(_ root: JSON, pretty: Bool, strict: Bool) throws -> [UInt8] {
        var writer = JSONWriter()
        var open: [OpenContainer] = []
        var next: JSON? = root
        while true {
            if let value = next.taken().map({ JSON(storage: $0.storage) }) {
                if strict { try check(value, inside: open) }
                if writer.begin(value) { open.append((value, 0)) }
            }
            guard let (container, written) = open.last else { return writer.output }
            let members: [JSONObject.Member]? = container.objectMembers
            let childCount: Int = members?.count ?? container.array?.count ?? 0
            guard written < childCount else {
                open.removeLast()
                if pretty, written > 0 { writer.newLine(depth: open.count) }
                writer.output.append(UInt8(ascii: members == nil ? "]" : "}"))
                continue
            }
            if written > 0 { writer.output.append(UInt8(ascii: ",")) }
            if pretty { writer.newLine(depth: open.count) }
            if let members {
                writer.output.appendQuoted(members[written].key)
                writer.output += (pretty ? ": " : ":").utf8
            }
            next = members?[written].value ?? container[written]
            open[open.count - 1].written += 1
        }
    }

    private static func check(_ value: JSON, inside open: [OpenContainer]) throws {
        if open.count >= JSON.maxDepth, value.isContainer {
            throw Problem(.badInput, "The JSON nests deeper than \(JSON.maxDepth) levels")
        }
        guard value.isNonFiniteNumber else { return }
        let path: [PathStep] = open.map { container, written in
            container.objectMembers.map { .key($0[written - 1].key) } ?? .index(written - 1)
        }
        throw Problem(.badInput, "JSON has no form for \(value), at \(PathStep.text(path))")
    }

    /// Writes a scalar, or the opening of a container, for which it returns true.
    private mutating func begin(_ value: JSON) -> Bool {
        switch value.storage {
        case .null: output += "null".utf8
        case .bool(let value): output += (value ? "true" : "false").utf8
        case .number(let text): output += text.utf8
        case .string(let text): output.appendQuoted(text)
        case .array, .object:
            output.append(UInt8(ascii: value.objectMembers == nil ? "[" : "{"))
            return true
        }
        return false
    }

    private mutating func newLine(depth: Int) {
        output.append(UInt8(ascii: "\n"))
        output += repeatElement(UInt8(ascii: " "), count: depth * 2)
    }
}

extension [UInt8] {
    /// Appends a JSON string. Returns whether its bytes were all written as they are, and are ASCII.
    @discardableResult
    mutating func appendQuoted(_ text: String) -> Bool {
        var text: String = text
        var allBits: UInt8 = 0
        var hasEscapes: Bool = false
        append(UInt8(ascii: "\""))
        text.withUTF8 { bytes in
            var runStart: Int = 0
            for index in bytes.indices {
                let byte: UInt8 = bytes[index]
                allBits |= byte
                guard byte < UInt8(ascii: " ") || byte == UInt8(ascii: "\"") || byte == UInt8(ascii: "\\") else {
                    continue
                }
                append(contentsOf: bytes.extracting(runStart..<index))
                appendJSONEscape(byte)
                runStart = index + 1
                hasEscapes = true
            }
            append(contentsOf: bytes.extracting(runStart...))
        }
        append(UInt8(ascii: "\""))
        return allBits.isASCII && !hasEscapes
    }

    /// Appends text that needs no escapes, such as a number's.
    mutating func appendPlain(_ text: String) {
        var text: String = text
        text.withUTF8 { append(contentsOf: $0) }
    }

    private mutating func appendJSONEscape(_ byte: UInt8) {
        append(UInt8(ascii: "\\"))
        switch Unicode.Scalar(byte) {
        case "\"", "\\": append(byte)
        case "\n": append(UInt8(ascii: "n"))
        case "\r": append(UInt8(ascii: "r"))
        case "\t": append(UInt8(ascii: "t"))
        default: self += "u00".utf8 + [(byte >> 4).hexDigit, byte.hexDigit]
        }
    }
}
