import Foundation

extension Array where Element == UInt8 {
    @inline(__always)
    mutating func appendEscape(_ byte: UInt8) {
        append(UInt8(ascii: "%"))
        append((byte >> 4).hexDigit)
        append(byte.hexDigit)
    }

    /// Appends the text with all but unreserved bytes escaped.
    mutating func appendEscaped(_ text: String) {
        var text = text
        text.withUTF8 { bytes in
            // Making room once is several times faster than appending byte by byte. The room is filled with
            // "%", so an escape needs only its two digits written.
            var end = count
            defer { removeLast(count - end) }
            self += repeatElement(UInt8(ascii: "%"), count: bytes.count * 3)
            withUnsafeMutableBufferPointer { output in
                for byte in bytes {
                    if byte.isUnreserved {
                        output[end] = byte
                        end += 1
                    } else {
                        output[end + 1] = (byte >> 4).hexDigit
                        output[end + 2] = byte.hexDigit
                        end += 3
                    }
                }
            }
        }
    }

    /// The byte that a valid escape at `index` stands for.
    fileprivate func escape(at index: Int) -> UInt8? {
        guard self[index] == UInt8(ascii: "%"), index + 2 < count else { return nil }
        guard let high = self[index + 1].hexValue, let low = self[index + 2].hexValue else { return nil }
        return high << 4 | low
    }
}

extension String {
    /// With all but unreserved bytes escaped.
    @inline(never)
    package var percentEncoded: String {
        if utf8.allSatisfy(\.isUnreserved) { return self }
        var bytes: [UInt8] = []
        bytes.appendEscaped(self)
        return String(utf8: bytes)
    }

    /// With the bytes that no URL may hold escaped. A valid escape is left as it is.
    var escapingIllegalBytes: String {
        func isLegal(_ byte: UInt8) -> Bool { byte.isUnreserved || byte.isOne(of: "/=&?:@!$'()*+,;") }
        if utf8.allSatisfy(isLegal) { return self }
        let bytes = Array(utf8)
        var result: [UInt8] = []
        for (index, byte) in bytes.enumerated() {
            if isLegal(byte) || bytes.escape(at: index) != nil {
                result.append(byte)
            } else {
                result.appendEscape(byte)
            }
        }
        return String(utf8: result)
    }

    /// With valid escapes decoded and anything else left as it is.
    package var percentDecodedBytes: [UInt8] {
        let bytes = Array(utf8)
        var result: [UInt8] = []
        var index = 0
        while index < bytes.count {
            let escape: UInt8? = bytes.escape(at: index)
            result.append(escape ?? bytes[index])
            index += escape == nil ? 1 : 3
        }
        return result
    }

    /// The decoded names and values of a query or form.
    package var formFields: [(name: String, value: String)] {
        func decoded(_ text: String) -> String {
            String(utf8: text.pieces(separatedBy: "+").joined(separator: " ").percentDecodedBytes)
        }
        return pieces(separatedBy: "&").filter { !$0.isEmpty }.map { field in
            let (name, value) = field.cut(at: "=")
            return (decoded(name), decoded(value ?? ""))
        }
    }
}

extension URL {
    /// The query as it stands in the URL, escapes included; empty if there is none.
    package var rawQuery: String { absoluteString.cut(at: "#").head.cut(at: "?").tail ?? "" }
}
