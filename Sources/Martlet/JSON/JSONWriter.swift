import Foundation

/// Writes JSON text without recursion, so that depth costs no thread stack.
struct JSONWriter: ~Copyable {
    /// An open array or object, and how many of its children have been started.
    private typealias OpenContainer = (container: JSON, written: Int)

    private var output = JSONOutput()

    /// With `strict`, NaN, an infinity or too deep a nesting is an error. Without it they are written, as `description`
    /// needs.
    static func write(_ root: JSON, pretty: Bool, strict: Bool) throws -> Data {
        var writer = JSONWriter()
        var open: [OpenContainer] = []
        var next: JSON? = root
        while true {
            if let value = next.taken().map({ JSON(storage: $0.storage) }) {
                if strict { try check(value, inside: open) }
                if writer.begin(value) { open.append((value, 0)) }
            }
            guard let (container, written) = open.last else { return try writer.output.take() }
            let members: [JSONObject.Member]? = container.objectMembers
            let childCount = members?.count ?? container.array?.count ?? 0
            guard written < childCount else {
                open.removeLast()
                if pretty, written > 0 { writer.newLine(depth: open.count) }
                writer.output.append(members == nil ? "]" : "}")
                continue
            }
            if written > 0 { writer.output.append(",") }
            if pretty { writer.newLine(depth: open.count) }
            if let members {
                writer.output.appendQuoted(members[written].key)
                writer.output.appendPlain(pretty ? ": " : ":")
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
        case .null: output.appendPlain("null")
        case .bool(let value): output.appendPlain(value ? "true" : "false")
        case .number(let text): output.appendPlain(text)
        case .string(let text): output.appendQuoted(text)
        case .array, .object:
            output.append(value.objectMembers == nil ? "[" : "{")
            return true
        }
        return false
    }

    private mutating func newLine(depth: Int) {
        output.append("\n")
        for _ in 0..<depth { output.appendPlain("  ") }
    }
}
