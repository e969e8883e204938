import Foundation

/// A type that lenient decoding also makes from another kind of JSON value, if nothing changes on the way.
protocol LenientScalar {
    /// Nil if the value is not of that other kind, or has no exact equal.
    static func converted(from decoder: ModelDecoder) -> Self?
}

extension String: LenientScalar {
    static func converted(from decoder: ModelDecoder) -> String? { decoder.kind.isNumber ? decoder.text : nil }
}

extension Bool: LenientScalar {
    static func converted(from decoder: ModelDecoder) -> Bool? {
        if decoder.kind.isString { return Bool(decoder.text) }
        return decoder.kind == .integer ? ["0": false, "1": true][decoder.text] : nil
    }
}

extension Decimal: LenientScalar {
    static func converted(from decoder: ModelDecoder) -> Decimal? {
        guard let number = decoder.numberInText.map(JSONNumber.init), let decimal = number.decimal else { return nil }
        return JSONNumber(decimal.description) == number ? decimal : nil
    }
}

extension LenientScalar where Self: FixedWidthInteger {
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    static func converted(from decoder: ModelDecoder) -> Self? {
        decoder.numberInText.flatMap { Self($0) ?? JSONNumber($0).integerText.flatMap { Self($0) } }
    }
}

extension LenientScalar where Self: BinaryFloatingPoint & LosslessStringConvertible {
    /// Few fractions have an exact binary form, so a value counts as exact if it gives the same digits back.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    static func converted(from decoder: ModelDecoder) -> Self? {
        guard let text = decoder.numberInText, let value = Self(text), value.isFinite else { return nil }
        let number = JSONNumber(text)
        if JSONNumber(value.description) == number { return value }
        // PHP and C often write more digits than are needed, as 0.10000000000000001 for 0.1.
        guard number.digitCount <= JSONNumber.maxDecimalDigits else { return nil }
        return JSONNumber(String(format: "%.\(number.digitCount - 1)e", Double(value))) == number ? value : nil
    }
}

extension Double: LenientScalar {}
extension Float: LenientScalar {}
extension Int: LenientScalar {}
extension Int8: LenientScalar {}
extension Int16: LenientScalar {}
extension Int32: LenientScalar {}
extension Int64: LenientScalar {}
extension UInt: LenientScalar {}
extension UInt8: LenientScalar {}
extension UInt16: LenientScalar {}
extension UInt32: LenientScalar {}
extension UInt64: LenientScalar {}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension Int128: LenientScalar {}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension UInt128: LenientScalar {}

extension ModelDecoder {
    fileprivate var text: String { document.tape.string(at: token) }

    /// A string that is a number by JSON's own grammar, which `007`, `+1` and `NaN` are not.
    fileprivate var numberInText: String? {
        guard kind.isString else { return nil }
        let text = text
        return PaddedText.reading(text) { (try? $0.extentOfNumber(from: 0))?.end == $0.count ? text : nil }
    }
}
