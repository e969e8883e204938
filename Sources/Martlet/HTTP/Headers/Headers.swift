import Foundation

extension Request {
    /// Header fields, in order. Names ignore case, and values are trimmed.
    public struct Headers: Sendable {
        /// One line of a head.
        public typealias Field = (name: String, value: String)

        /// `Accept`
        public static let accept = "Accept"
        /// `Authorization`
        public static let authorization = "Authorization"
        /// `Cache-Control`
        public static let cacheControl = "Cache-Control"
        /// `Content-Length`
        public static let contentLength = "Content-Length"
        /// `Content-Type`
        public static let contentType = "Content-Type"
        /// `User-Agent`
        public static let userAgent = "User-Agent"

        /// The most bytes that a response's head may hold.
        static let sizeLimit = 256 * 1024
        private static let usualFieldCount = 12

        /// A tuple would be copied and freed by slower, generic code.
        private struct Line {
            let name: String
            var value: String
        }

        private var fields: [Line] = []
        /// The original bytes of each value that is not UTF-8, and so is shown as Latin-1. They are sent back to a
        /// server unchanged.
        private var rawValues: [String: [UInt8]] = [:]
        /// If false, the headers are treated as a request's, and more of their values are masked.
        var isOfResponse = false

        /// No fields.
        public init() {}

        /// The fields of a dictionary, sorted by name.
        public init(_ fields: [String: String]) {
            for (name, value) in fields.ordered(by: { $0.key < $1.key }) { self[name] = value }
        }

        /// The field's values joined by commas. Setting it replaces them all, and nil removes them.
        public subscript(name: String) -> String? {
            @inline(never) get {
                var joined: String?
                for index in fields.indices where fields[index].name.equalsIgnoringCase(name) {
                    if joined == nil {
                        joined = fields[index].value
                    } else {
                        joined?.append(", " + fields[index].value)
                    }
                }
                return joined
            }
            @inline(never) set {
                fields.removeAll { $0.name.equalsIgnoringCase(name) }
                if let newValue { add(name, newValue) }
            }
        }

        /// Each value by itself, as `Set-Cookie` needs.
        @inline(never)
        public func values(for name: String) -> [String] {
            fields.filter { $0.name.equalsIgnoringCase(name) }.map(\.value)
        }

        @inline(never)
        func lastValue(for name: String) -> String? { fields.last { $0.name.equalsIgnoringCase(name) }?.value }

        /// Adds a field and keeps any others of that name.
        @inline(never)
        public mutating func add(_ name: String, _ value: String) {
            fields.append(Line(name: name, value: value.trimmed))
        }

        /// Replaces the fields that `other` also has with those of `other`, original bytes included.
        mutating func replace(with other: Headers) {
            for (name, _) in other { self[name] = nil }
            fields += other.fields
            rawValues.merge(other.rawValues) { _, new in new }
        }

        @inline(never)
        mutating func removeAll(where shouldRemove: (_ lowercasedName: String) -> Bool) {
            fields.removeAll { shouldRemove($0.name.lowercased()) }
        }

        /// Adds a line of a head as servers write them: with any spacing, folded, in UTF-8 or in Latin-1.
        public mutating func add(line: some RandomAccessCollection<UInt8>) {
            func text(_ bytes: some Collection<UInt8>) -> String {
                if bytes.allSatisfy({ $0.isASCII }) { return String(utf8: bytes) }
                return String(validUTF8: bytes) ?? String(latin1: bytes)
            }
            if line.first?.isWhitespace == true {
                // A folded line continues the field before it.
                guard let last = fields.indices.last, !line.allSatisfy(\.isWhitespace) else { return }
                fields[last].value += (fields[last].value.isEmpty ? "" : " ") + text(line).trimmed
            } else if let colon = line.firstIndex(of: UInt8(ascii: ":")) {
                if fields.isEmpty { fields.reserveCapacity(Self.usualFieldCount) }
                let name = text(line[..<colon]).trimmed
                add(name, bytes: line[colon...].dropFirst().drop(while: \.isWhitespace))
            }
        }

        /// Adds a field of a response whose name needs no cleaning.
        mutating func add(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
            if fields.isEmpty { fields.reserveCapacity(Self.usualFieldCount) }
            var (start, end) = (0, value.count)
            while start < end, value[start].isWhitespace { start += 1 }
            while start < end, value[end - 1].isWhitespace { end -= 1 }
            let bytes = UnsafeRawBufferPointer(rebasing: value[start..<end])
            guard (name.reduce(0, |) | bytes.reduce(0, |)).isASCII else {
                return add(String(validUTF8: name) ?? String(latin1: name), bytes: bytes)
            }
            fields.append(Line(name: String(utf8: name), value: String(utf8: bytes)))
        }

        mutating func add(_ name: String, bytes: some Collection<UInt8>) {
            if bytes.allSatisfy({ $0.isASCII }) { return add(name, String(utf8: bytes)) }
            if let text = String(validUTF8: bytes) { return add(name, text) }
            let value = String(latin1: bytes).trimmed
            add(name, value)
            rawValues[value] = value.latin1
        }

        /// What goes on the wire for one of these fields' values: UTF-8, unless it came from a server in other bytes.
        public func bytes(of value: String) -> [UInt8] { rawValues[value] ?? Array(value.utf8) }

        func isLatin1(_ value: String) -> Bool { rawValues[value] != nil }

        /// Each value of a field that holds URLs, with any bytes that are not UTF-8 escaped as they are.
        func references(for name: String) -> [String] {
            values(for: name).map { value in
                guard let raw = rawValues[value] else { return value }
                return String(
                    utf8: raw.reduce(into: [UInt8]()) { if $1.isASCII { $0.append($1) } else { $0.appendEscape($1) } })
            }
        }
    }
}

extension Request.Headers: RandomAccessCollection, ExpressibleByDictionaryLiteral, Equatable, CustomStringConvertible {
    public var startIndex: Int { 0 }
    public var endIndex: Int { fields.count }
    public subscript(position: Int) -> Field { (fields[position].name, fields[position].value) }

    public init(dictionaryLiteral fields: (String, String)...) {
        for (name, value) in fields { add(name, value) }
    }

    /// Equal headers have the same fields in the same order.
    public static func == (left: Self, right: Self) -> Bool {
        left.elementsEqual(right) { $0.name.equalsIgnoringCase($1.name) && $0.value == $1.value }
    }

    /// One field a line. A request's values are masked unless they are known to be harmless, and a response's if they
    /// look secret.
    public var description: String { redactedText() }

    func marked(ofResponse: Bool) -> Self {
        var headers = self
        headers.isOfResponse = ofResponse
        return headers
    }
}
