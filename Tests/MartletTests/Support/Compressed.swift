import Martlet

/// Bodies compressed by Python's gzip, zlib and brotli modules, and by the zstd command.
enum Compressed {
    static let text = "hello hello hello"

    /// `text` in each content coding.
    static let samples: [(coding: String, data: Data)] = [
        ("gzip", "H4sIAAAAAAACA8tIzcnJV8hAkACAiPnlEQAAAA=="),
        ("deflate", "eJzLSM3JyVfIQJAAOi4GfQ=="),
        ("deflate", "y0jNyclXyECQAA=="),
        ("br", "GxAA+I2Ubt5EVYaWbCBvAU8cYBw="),
        ("zstd", "KLUv/QRYZQAAMGhlbGxvIAEAMUoRou0eDA=="),
        ("gzip, deflate", "eJyT7+ZgAAEm5tMeZ0+eDD/hMIGhoePnU0GgGABycwkQ"),
    ].map { ($0, Data(base64Encoded: $1)!) }

    /// `text` in three Zstandard frames, of which the second is empty.
    static let frames = Data(
        base64Encoded: "KLUv/QRYMQAAaGVsbG8g0jvhqSi1L/0kAAEAAJnp2FEotS/9BFhZAABoZWxsbyBoZWxsb8W9+2E=")!

    /// 1 MiB of zeros in Zstandard.
    static let zeros = Data(base64Encoded: "KLUv/QRYVAAAEAAAAQD7/znAAgIAEAACABAAAgAQAAIAEAACABAAAgAQAAMAEADxPhbh")!

    /// 64 MiB of zeros in Brotli.
    static let bomb = Data(
        base64Encoded:
            "y///P/gnAOKxQCD3/o///3/wTwDEYRGA7v0f////4J8AiMMCAN37P/7//8E/ARCHBQC693/8//+DfwIgDgsAdO//+P//B/8EQBwWAOje//H//w/+CYA4LADQvf/L//8//BMAcVgAoHv/Bw=="
    )!
}
