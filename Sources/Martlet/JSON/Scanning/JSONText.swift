import Foundation

/// A document's bytes. All the pointers of the JSON layer are in this file, and every read is checked against the end.
///
/// Reading `Data` or an array byte by byte would cost more than all the rest of a decode.
final class JSONText: @unchecked Sendable {  // The bytes never change after `init`.
    /// So many zeros follow the text, so that a word can be read at any offset in it.
    private static let padding: Int = MemoryLayout<UInt64>.size

    let count: Int
    private let start: UnsafeMutablePointer<UInt8>

    init(_ source: some ContiguousBytes) {
        (start, count) = source.withUnsafeBytes { bytes in
            let copy = UnsafeMutableRawBufferPointer.allocate(byteCount: bytes.count + Self.padding, alignment: 1)
            copy.copyMemory(from: bytes)
            copy.storeBytes(of: 0, toByteOffset: bytes.count, as: UInt64.self)
            return (copy.bindMemory(to: UInt8.self).baseAddress.unsafelyUnwrapped, bytes.count)
        }
    }

    deinit { start.deallocate() }

    /// Zero outside the text. That is valid nowhere in JSON, so every loop stops there.
    @inline(__always)
    subscript(offset: Int) -> UInt8 { UInt(bitPattern: offset) < UInt(bitPattern: count) ? start[offset] : 0 }

    /// Eight bytes, the first of them lowest.
    @inline(__always)
    func word(at offset: Int) -> UInt64 {
        guard UInt(bitPattern: offset) < UInt(bitPattern: count) else { return 0 }
        return UInt64(littleEndian: UnsafeRawPointer(start).loadUnaligned(fromByteOffset: offset, as: UInt64.self))
    }

    func string(in range: Range<Int>) -> String { String(decoding: bytes(in: range), as: UTF8.self) }

    func array(in range: Range<Int>) -> [UInt8] { Array(bytes(in: range)) }

    /// The text of a string whose escapes are known to be well formed.
    func unescapedString(in range: Range<Int>) -> String {
        let source: UnsafeBufferPointer<UInt8> = bytes(in: range)
        // No escape is shorter than what it stands for.
        return String(unsafeUninitializedCapacity: source.count) { output in
            var written: Int = 0
            var read: Int = 0
            func put(_ byte: UInt8) {
                guard written < output.count else { return }
                output[written] = byte
                written += 1
            }
            while read < source.count {
                guard source[read] == UInt8(ascii: "\\") else {
                    put(source[read])
                    read += 1
                    continue
                }
                let (scalar, length) = escape(at: range.lowerBound + read)
                if scalar.isASCII { put(UInt8(scalar.value)) } else { UTF8.encode(scalar, into: put) }
                read += length
            }
            return written
        }
    }

    /// Whether `name` stands at one of the offsets that `candidates` gives, in turn, for texts of its length.
    @inline(__always)
    func holds(_ name: String, atOneOf candidates: (_ length: Int) -> Int?) -> Bool {
        var name: String = name
        return name.withUTF8 { wanted in
            while let offset = candidates(wanted.count) {
                let found: UnsafeBufferPointer<UInt8> = bytes(in: offset..<offset + wanted.count)
                guard let first = found.baseAddress, let second = wanted.baseAddress else { return true }
                if found.first == wanted.first, memcmp(first, second, found.count) == 0 { return true }
            }
            return false
        }
    }

    @inline(__always)
    private func bytes(in range: Range<Int>) -> UnsafeBufferPointer<UInt8> {
        precondition(range.lowerBound >= 0 && range.upperBound <= count, "A token lies outside its text")
        return UnsafeBufferPointer(start: start + range.lowerBound, count: range.count)
    }
}
