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
            if let value = next.taken() {
                if strict { try check(value, inside: open) }
                if writer.begin(value) { open.append((value, 0)) }
            }
            guard let (container, written) = open.last else { return writer.output }
            let members: [JSONObject.Member]? = container.members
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
                writer.quote(members[written].key)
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
            container.members.map { .key($0[written - 1].key) } ?? .index(written - 1)
        }
        throw Problem(.badInput, "JSON has no form for \(value), at \(PathStep.text(path))")
    }

    /// Writes a scalar, or the opening of a container, for which it returns true.
    private mutating func begin(_ value: JSON) -> Bool {
        switch value.storage {
        case .null: output += "null".utf8
        case .bool(let value): output += (value ? "true" : "false").utf8
        case .number(let text): output += text.utf8
        case .string(let text): quote(text)
        case .array, .object:
            output.append(UInt8(ascii: value.members == nil ? "[" : "{"))
            return true
        }
        return false
    }

    private mutating func newLine(depth: Int) {
        output.append(UInt8(ascii: "\n"))
        output += repeatElement(UInt8(ascii: " "), count: depth * 2)
    }

    private mutating func quote(_ text: String) {
        output.append(UInt8(ascii: "\""))
        for byte in text.utf8 {
            switch byte {
            case UInt8(ascii: "\""), UInt8(ascii: "\\"): output += [UInt8(ascii: "\\"), byte]
            case UInt8(ascii: "\n"): output += "\\n".utf8
            case UInt8(ascii: "\r"): output += "\\r".utf8
            case UInt8(ascii: "\t"): output += "\\t".utf8
            case ..<UInt8(ascii: " "): output += "\\u00".utf8 + [(byte >> 4).hexDigit, byte.hexDigit]
            default: output.append(byte)
            }
        }
        output.append(UInt8(ascii: "\""))
    }
}

/// One step on the way to a value, for messages such as `brewers[3].name`.
package enum PathStep {
    case key(String)
    case index(Int)

    private static let maxTextLength: Int = 300

    init(_ key: any CodingKey) {
        // Foundation names an array's elements "Index 3"; a dictionary's integer keys are named by their digits.
        if let index = key.intValue, key.stringValue != String(index) {
            self = .index(index)
        } else {
            self = .key(key.stringValue)
        }
    }

    static func text(_ steps: [PathStep]) -> String {
        let text: String = steps.reduce(into: "") { text, step in
            switch step {
            case .key(let key): text += text.isEmpty ? key : "." + key
            case .index(let index): text += "[\(index)]"
            }
        }
        return steps.isEmpty ? "the top level" : String(text.prefix(maxTextLength)).printable
    }
}
