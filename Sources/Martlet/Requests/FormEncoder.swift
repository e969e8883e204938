/// Writes a query or a URL-encoded form. `URLComponents` leaves `+` unescaped and knows no nesting.
struct FormEncoder {
    private let arrays: Request.ArrayEncoding
    private var output: [UInt8] = []
    /// A stack of the values still to write, with their escaped names.
    private var pending: [(name: String, value: JSON)] = []

    static func encode(_ fields: FormFields, arrays: Request.ArrayEncoding) -> [UInt8] {
        var encoder = FormEncoder(arrays: arrays)
        for (key, value) in sorted(fields.members) {
            if case .string(let text) = value.storage {
                // Most values are strings, which are escaped straight into the output with no `String` made.
                encoder.separateFields()
                encoder.output.appendEscaped(key)
                encoder.output.append(UInt8(ascii: "="))
                encoder.output.appendEscaped(text)
                continue
            }
            encoder.write(value, name: key.percentEncoded)
            while let (name, value) = encoder.pending.popLast() { encoder.write(value, name: name) }
        }
        for item in fields.items {
            encoder.separateFields()
            encoder.output.appendEscaped(item.name)
            guard let value = item.value else { continue }
            encoder.output.append(UInt8(ascii: "="))
            encoder.output.appendEscaped(value)
        }
        return encoder.output
    }

    private static func sorted(_ members: [JSONObject.Member]) -> [JSONObject.Member] {
        let isSorted = members.indices.dropFirst().allSatisfy { members[$0 - 1].key <= members[$0].key }
        return isSorted ? members : members.ordered { $0.key < $1.key }
    }

    private mutating func write(_ value: JSON, name: String) {
        switch value.storage {
        case .null: break
        case .object(let object):
            for (key, member) in Self.sorted(object.members).reversed() {
                pending.append((Self.subscripted(name, key.percentEncoded), member))
            }
        // Only indices can say which nested values belong together.
        case .array(let elements) where arrays == .Indices || elements.contains(where: \.isContainer):
            for (index, element) in elements.enumerated().reversed() {
                pending.append((Self.subscripted(name, String(index)), element))
            }
        case .array(let elements) where arrays == .Commas:
            for (index, element) in elements.filter({ !$0.isNull }).enumerated() {
                if index == 0 { begin(name) } else { output.append(UInt8(ascii: ",")) }
                append(element)
            }
        case .array(let elements):
            let elementName: String = arrays == .Brackets ? Self.subscripted(name, "") : name
            pending += elements.reversed().map { (elementName, $0) }
        default:
            begin(name)
            append(value)
        }
    }

    /// `name[key]`, with the brackets escaped.
    private static func subscripted(_ name: String, _ key: String) -> String { "\(name)%5B\(key)%5D" }

    private mutating func separateFields() {
        if !output.isEmpty { output.append(UInt8(ascii: "&")) }
    }

    private mutating func begin(_ name: String) {
        separateFields()
        output.append(contentsOf: name.utf8)
        output.append(UInt8(ascii: "="))
    }

    private mutating func append(_ scalar: JSON) {
        output.appendEscaped(scalar.string ?? scalar.numberText ?? (scalar.bool == true ? "true" : "false"))
    }
}
