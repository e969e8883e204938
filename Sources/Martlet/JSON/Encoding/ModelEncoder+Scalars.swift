import Foundation

extension ModelEncoder: SingleValueEncodingContainer {
    func encodeNil() { setText { $0.appendPlain("null") } }
    func encode(_ value: Bool) { setText { $0.appendPlain(value ? "true" : "false") } }
    func encode(_ value: String) { setText { $0.appendQuoted(value) } }

    func encode(_ value: Double) throws {
        guard value.isFinite else { return try writeNonFinite(value) }
        setText { $0.appendNumber(real: value) }
    }

    func encode(_ value: Float) throws {
        guard value.isFinite else { return try writeNonFinite(Double(value)) }
        setText { $0.appendNumber(real: value) }
    }

    func encode(_ value: Int64) { setText { $0.appendNumber(value) } }
    func encode(_ value: Int) { encode(Int64(value)) }
    func encode(_ value: Int8) { encode(Int64(value)) }
    func encode(_ value: Int16) { encode(Int64(value)) }
    func encode(_ value: Int32) { encode(Int64(value)) }
    func encode(_ value: UInt) { setText { $0.appendPlain(String(value)) } }
    func encode(_ value: UInt8) { encode(Int64(value)) }
    func encode(_ value: UInt16) { encode(Int64(value)) }
    func encode(_ value: UInt32) { encode(Int64(value)) }
    func encode(_ value: UInt64) { setText { $0.appendPlain(String(value)) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: Int128) { setText { $0.appendPlain(String(value)) } }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func encode(_ value: UInt128) { setText { $0.appendPlain(String(value)) } }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    func encode<Model: Encodable>(_ value: Model) throws {
        try write(value)
        if self.value.kind == .blank { _ = opened(as: .object) }
    }
}

extension ModelEncoder {
    func write(date: Date) throws {
        try (state.rules.date ?? JSONCoding.DateFormat.rfc3339.write)(date, self)
    }

    func write(data: Data) throws {
        if let write = state.rules.data { try write(data, self) } else { encode(data.base64EncodedString()) }
    }

    func write(url: URL) { encode(url.absoluteString) }

    func write(decimal: Decimal) throws {
        guard !decimal.isNaN else { throw EncodingError.invalid(decimal, "NaN is not a finite number", at: codingPath) }
        setText { $0.appendPlain(decimal.description) }
    }

    /// A `Duration` encodes itself as the two halves of a 128-bit number, which in a query would pass for two values.
    func write(duration: Duration) throws {
        guard state.isForForm else { return try duration.encode(to: self) }
        let cause = "a Duration has no unit in a query or a form; pass a number, such as duration / .seconds(1)"
        throw EncodingError.invalid(duration, cause, at: codingPath)
    }

    private func writeNonFinite(_ value: Double) throws {
        guard case .convertToString(let positive, let negative, let nan) = state.rules.nonConformingFloats else {
            let advice = "a JSONCoding can write it as a string, by nonConformingFloatEncodingStrategy"
            throw EncodingError.invalid(value, "\(value) is not a finite number; \(advice)", at: codingPath)
        }
        encode(value.isNaN ? nan : value > 0 ? positive : negative)
    }
}
