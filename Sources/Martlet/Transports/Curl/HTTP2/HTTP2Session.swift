#if os(Linux)
    internal import CCurlShim
    import Foundation

    /// An nghttp2 session, which turns bytes into frames and back, and calls its connection with each.
    struct HTTP2Session {
        static let isAvailable = CurlTransport.isAvailable && martlet_load_nghttp2()

        /// RFC 9113 §8.2.2 forbids these, and `TE` may only say "trailers". A proxy's credentials would reach the origin,
        /// since HTTP/2 is always tunnelled.
        private static let hopByHopFields: [String] = [
            "Connection", "Keep-Alive", "Proxy-Connection", "Transfer-Encoding", "Upgrade", "TE", "Proxy-Authorization",
        ]
        /// Enough frames for the largest head, even if each is small.
        private static let continuationLimit = 1024

        private var pointer: UnsafeMutableRawPointer?

        /// The connection must call `close` before it is deallocated.
        mutating func open(for connection: HTTP2Connection) throws {
            var callbacks: UnsafeMutableRawPointer?
            var option: UnsafeMutableRawPointer?
            guard Self.isAvailable else { throw ServiceError.invalid("libnghttp2 could not be loaded") }
            defer {
                martlet_nghttp2_session_callbacks_del(callbacks)
                martlet_nghttp2_option_del(option)
            }
            guard martlet_nghttp2_session_callbacks_new(&callbacks) == 0, martlet_nghttp2_option_new(&option) == 0
            else {
                throw ServiceError.libcurlOutOfMemory
            }
            Self.install(callbacks)
            martlet_nghttp2_option_set_no_auto_window_update(option, 1)
            // Turn off nghttp2's checks of a response: they differ between versions, and newer versions end the whole
            // connection over one bad stream.
            martlet_nghttp2_option_set_no_http_messaging(option, 1)
            martlet_nghttp2_option_set_max_send_header_block_length(option, 1 << 20)
            martlet_nghttp2_lift_limits(option, Self.continuationLimit)
            let context = Unmanaged.passUnretained(connection).toOpaque()
            guard martlet_nghttp2_session_client_new2(&pointer, callbacks, context, option) == 0 else {
                throw ServiceError.libcurlOutOfMemory
            }
            let settings: [martlet_setting] = [
                .init(settings_id: M_NGHTTP2_SETTINGS_ENABLE_PUSH, value: 0),
                .init(settings_id: M_NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, value: UInt32(HTTP2Stream.minWindow)),
            ]
            _ = martlet_nghttp2_submit_settings(pointer, 0, settings, settings.count)
        }

        func close() { if pointer != nil { martlet_nghttp2_session_del(pointer) } }

        var streamLimit: Int {
            Int(martlet_nghttp2_session_get_remote_settings(pointer, M_NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS))
        }

        /// How much the server may still send on a stream, or on the connection for stream 0.
        func receiveWindow(of stream: Int32) -> Int {
            if stream == 0 { return Int(martlet_nghttp2_session_get_local_window_size(pointer)) }
            return Int(martlet_nghttp2_session_get_stream_local_window_size(pointer, stream))
        }

        /// Negative for a stream that is not open.
        func sendWindow(of stream: Int32) -> Int {
            Int(martlet_nghttp2_session_get_stream_remote_window_size(pointer, stream))
        }

        func increaseWindow(of stream: Int32, by size: Int) {
            if size > 0 { _ = martlet_nghttp2_submit_window_update(pointer, 0, stream, Int32(size)) }
        }

        func reset(_ stream: Int32) {
            _ = martlet_nghttp2_submit_rst_stream(pointer, 0, stream, UInt32(M_NGHTTP2_CANCEL))
        }

        func resumeData(of stream: Int32) { _ = martlet_nghttp2_session_resume_data(pointer, stream) }

        func ping() { _ = martlet_nghttp2_submit_ping(pointer, 0, nil) }

        func receive(_ bytes: UnsafeRawBufferPointer) throws(ServiceError) {
            try Self.check(martlet_nghttp2_session_mem_recv(pointer, bytes.baseAddress, bytes.count))
        }

        /// Empty when there is nothing to send. The bytes last until the next call.
        func nextOutput() throws(ServiceError) -> UnsafeRawBufferPointer {
            var bytes: UnsafeRawPointer?
            let count: Int = martlet_nghttp2_session_mem_send(pointer, &bytes)
            try Self.check(count)
            return UnsafeRawBufferPointer(start: bytes, count: count)
        }

        /// Returns the request's stream, or nil if the session can open no more. nghttp2 puts the names in lower case.
        func submit(_ outgoing: OutgoingRequest, scratch: inout OutputBuffer) -> Int32? {
            var fields: [martlet_nv] = []
            fields.reserveCapacity(outgoing.request.headers.count + 8)
            func add(_ name: String, _ writeValue: (inout OutputBuffer) -> Void) {
                scratch.append(name)
                let start = scratch.count
                writeValue(&scratch)
                fields.append(
                    .init(name: nil, value: nil, namelen: name.utf8.count, valuelen: scratch.count - start, flags: 0))
            }
            add(":method") { $0.append(outgoing.request.method.rawValue) }
            add(":scheme") { $0.append(outgoing.scheme) }
            add(":authority", outgoing.writeHost)
            add(":path", outgoing.writeTarget)
            outgoing.forEachField { name, value in
                let isHopByHop = Self.hopByHopFields.contains { $0.equalsIgnoringCase(name) }
                if isHopByHop {
                    let isTrailersTE = name.equalsIgnoringCase("TE") && value == "trailers"
                    guard isTrailersTE else { return }
                }
                add(name) { outgoing.write(value: value, to: &$0) }
            }
            defer { scratch.consume(scratch.count) }
            // Take the pointers only now, because appending may have reallocated the buffer.
            var rest: UnsafeRawBufferPointer = scratch.bytes
            for index in fields.indices {
                fields[index].name = rest.take(fields[index].namelen).baseAddress
                fields[index].value = rest.take(fields[index].valuelen).baseAddress
            }
            let provider = martlet_data_provider(source: nil) { _, stream, bytes, count, flags, _, context in
                let room = UnsafeMutableRawBufferPointer(start: bytes, count: count)
                guard let (count, isLast) = context?.connection.readBody(of: stream, into: room) else {
                    return Int(M_NGHTTP2_ERR_DEFERRED)
                }
                if isLast { flags?.pointee |= UInt32(M_NGHTTP2_DATA_FLAG_EOF) }
                return count
            }
            let stream: Int32 = withUnsafePointer(to: provider) {
                martlet_nghttp2_submit_request(pointer, nil, fields, fields.count, outgoing.body == nil ? nil : $0, nil)
            }
            return stream > 0 ? stream : nil
        }

        /// The name of an error code of RFC 9113 §7.
        static func name(of code: UInt32) -> String { String(cString: martlet_nghttp2_http2_strerror(code)) }

        private static func check(_ result: Int) throws(ServiceError) {
            guard result < 0 else { return }
            throw ServiceError(
                .connection, "HTTP/2 failed (\(String(cString: martlet_nghttp2_strerror(Int32(result)))))")
        }

        private static func install(_ callbacks: UnsafeMutableRawPointer?) {
            martlet_nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks) { _, frame, context in
                if let frame { context?.connection.beganHeaders(on: frame.pointee.hd.stream_id) }
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_header_callback(callbacks) {
                _, _, name, nameSize, value, valueSize, _, context in
                context?.connection.received(
                    name: .init(start: name, count: nameSize), value: .init(start: value, count: valueSize))
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks) {
                _, _, stream, bytes, count, context in
                context?.connection.received(body: .init(start: bytes, count: count), on: stream)
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks) { _, frame, context in
                if let frame { context?.connection.received(frame.pointee) }
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_frame_send_callback(callbacks) { _, frame, context in
                if let frame { context?.connection.sent(frame.pointee) }
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks) { _, frame, error, context in
                if let frame { context?.connection.couldNotSend(frame.pointee, error: error) }
                return 0
            }
            martlet_nghttp2_session_callbacks_set_on_stream_close_callback(callbacks) { _, stream, code, context in
                context?.connection.closed(stream, code: code)
                return 0
            }
        }
    }

    extension UnsafeMutableRawPointer {
        fileprivate var connection: HTTP2Connection { unretained(HTTP2Connection.self) }
    }
#endif
