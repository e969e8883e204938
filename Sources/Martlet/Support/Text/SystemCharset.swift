import Foundation

/// The platform's own converter. It returns nil for an unknown charset, and for bytes that are invalid in the charset.
enum SystemCharset {
    #if canImport(Darwin)
        static let japaneseEUC = "EUC-JP"
        static let macCyrillic = "x-mac-cyrillic"

        static func decode(_ data: Data, from name: String) -> String? {
            let encoding: CFStringEncoding = CFStringConvertIANACharSetNameToEncoding(name as CFString)
            // Foundation would drop a last code unit that is cut short.
            let unitSize = name.begins(with: "UTF-32") ? 4 : name.begins(with: "UTF-16") ? 2 : 1
            guard encoding != kCFStringEncodingInvalidId, data.count.isMultiple(of: unitSize) else { return nil }
            return String(
                data: data, encoding: String.Encoding(rawValue: CFStringConvertEncodingToNSStringEncoding(encoding)))
        }
    #else
        static let japaneseEUC = "EUC-JP-MS"
        static let macCyrillic = "MAC-CYRILLIC"

        private static let stepSize = 16 << 10

        /// Uses iconv, because Linux's Foundation knows few charsets, and misreads some of them.
        static func decode(_ data: Data, from name: String) -> String? {
            guard let converter = iconv_open("UTF-8", name), Int(bitPattern: converter) != -1 else { return nil }
            defer { iconv_close(converter) }
            return data.withUnsafeBytes { bytes in
                var input = UnsafeMutablePointer(mutating: bytes.assumingMemoryBound(to: CChar.self).baseAddress)
                var left = bytes.count
                var utf8: [UInt8] = []
                while left > 0 {
                    guard step(into: &utf8, { iconv(converter, &input, &left, $0, $1) }) else { return nil }
                }
                // Flush iconv, which may have held back a letter in case a combining accent follows.
                return step(into: &utf8) { iconv(converter, nil, nil, $0, $1) } ? String(validUTF8: utf8) : nil
            }
        }

        /// Gives one call of iconv room for its output. Returns false on bad input.
        private static func step(
            into utf8: inout [UInt8],
            _ convert: (UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>, UnsafeMutablePointer<Int>) -> Int
        ) -> Bool {
            withUnsafeTemporaryAllocation(of: CChar.self, capacity: stepSize) { room in
                var output: UnsafeMutablePointer<CChar>? = room.baseAddress
                var roomLeft = room.count
                guard convert(&output, &roomLeft) >= 0 || errno == E2BIG else { return false }
                utf8 += UnsafeRawBufferPointer(start: room.baseAddress, count: room.count - roomLeft)
                return true
            }
        }
    #endif
}
