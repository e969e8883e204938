import Foundation

/// A number that its type cannot hold. As in Foundation, a model that catches `DecodingError` does not catch this.
struct UnrepresentableNumber: Error {
    let cause: String

    /// The error that the caller sees. Like Foundation's, it has no coding path.
    var decodingError: DecodingError { .corrupt(cause, at: []) }
}

extension ModelDecoder: SingleValueDecodingContainer {
    func decodeNil() -> Bool { kind == .null }

    @inline(never)
    func decode(_ type: Bool.Type) throws -> Bool {
        guard kind == .true || kind == .false else { throw mismatch(type, nullIsMissing: false) }
        return kind == .true
    }

    @inline(never)
    func decode(_ type: String.Type) throws -> String {
        guard kind.isString else { throw mismatch(type) }
        return document.tape.string(at: token)
    }

    @inline(never)
    func decode(_ type: Double.Type) throws -> Double { try shortNumber?.real() ?? longReal() }
    @inline(never)
    func decode(_ type: Float.Type) throws -> Float { try shortNumber?.real() ?? longReal() }
    func decode(_ type: Int.Type) throws -> Int { try integer() }
    func decode(_ type: Int8.Type) throws -> Int8 { try integer() }
    func decode(_ type: Int16.Type) throws -> Int16 { try integer() }
    func decode(_ type: Int32.Type) throws -> Int32 { try integer() }
    func decode(_ type: Int64.Type) throws -> Int64 { try integer() }
    func decode(_ type: UInt.Type) throws -> UInt { try integer() }
    func decode(_ type: UInt8.Type) throws -> UInt8 { try integer() }
    func decode(_ type: UInt16.Type) throws -> UInt16 { try integer() }
    func decode(_ type: UInt32.Type) throws -> UInt32 { try integer() }
    func decode(_ type: UInt64.Type) throws -> UInt64 { try integer() }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: Int128.Type) throws -> Int128 { try longInteger() }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
    func decode(_ type: UInt128.Type) throws -> UInt128 { try longInteger() }

    func decode<Model: Decodable>(_ type: Model.Type) throws -> Model { try value(type) }
}

extension ModelDecoder {
    private static let maxShownNumberLength = 40

    func date() throws -> Date {
        guard kind != .null else { throw mismatch(Date.self) }
        if let read = document.rules.date { return try read(self) }
        return try document.tape.date(at: token) ?? DateReader.rfc3339.read(from: self)
    }

    func data() throws -> Data {
        guard kind != .null else { throw mismatch(Data.self) }
        if let read = document.rules.data { return try read(self) }
        guard let data = Data(base64Encoded: try decode(String.self)) else {
            throw DecodingError.corrupt("expected Base64", at: codingPath)
        }
        return data
    }

    func url() throws -> URL {
        guard kind != .null else { throw mismatch(URL.self) }
        guard let url = URL(string: try decode(String.self)) else {
            throw DecodingError.corrupt("expected a URL", at: codingPath)
        }
        return url
    }

    func decimal() throws -> Decimal {
        guard kind.isNumber else { throw mismatch(Decimal.self) }
        let text = document.tape.string(at: token)
        let isPlain = text.utf8.count <= JSONNumber.maxDecimalDigits && !text.utf8.contains(where: \.isLetter)
        return try (isPlain ? Decimal(string: text) : nil) ?? decodeWithFoundation()
    }

    @inline(__always)
    private var shortNumber: ShortNumber? { kind.isNumber ? document.tape.shortNumber(at: token) : nil }

    @inline(never)
    private var shortInteger: Int64? { shortNumber?.integer() }

    private func integer<Integer: FixedWidthInteger & Decodable>() throws -> Integer {
        guard let short = shortInteger, let whole = Integer(exactly: short) else {
            return try longInteger()
        }
        return whole
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func longInteger<Integer: FixedWidthInteger & Decodable>() throws -> Integer {
        guard kind.isNumber else { throw mismatch(Integer.self) }
        return try Integer(document.tape.string(at: token)) ?? decodeWithFoundation()
    }

    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func longReal<Real: BinaryFloatingPoint & LosslessStringConvertible & Decodable>() throws -> Real {
        if kind.isString, let special = document.rules.nonConformingFloats[document.tape.string(at: token)] {
            return Real(special)
        }
        guard kind.isNumber else { throw mismatch(Real.self) }
        guard let real = Real(document.tape.string(at: token)), real.isNormal else { return try decodeWithFoundation() }
        return real
    }

    /// Leaves the rare cases, such as `1.0` as an integer or an underflow, to Foundation, so that the results match.
    @inline(never) @_semantics("optimize.sil.specialize.generic.never")
    private func decodeWithFoundation<Number: Decodable>() throws -> Number {
        let text = document.tape.string(at: token)
        if let number = try? JSONDecoder().decode(Number.self, from: Data(text.utf8)) { return number }
        let place = PathStep.text(codingPath.map(PathStep.init))
        throw UnrepresentableNumber(
            cause: "at \(place): \(text.prefix(Self.maxShownNumberLength)) does not fit \(Number.self)")
    }
}
