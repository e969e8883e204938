import Foundation

/// Reads the messages of libcurl's TLS libraries, since libcurl gives every failed handshake the same code.
enum TLSMessages {
    private static let disconnects: [String] = [
        "SSL_ERROR_SYSCALL", "reset by", "unexpected eof", "Broken pipe", "non-properly terminated",
    ]

    static func meansDisconnect(_ message: String) -> Bool { disconnects.contains(where: message.contains) }
}
