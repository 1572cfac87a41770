//! Safe, resumable file transfer over SFTP.
