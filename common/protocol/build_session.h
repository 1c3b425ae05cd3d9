/*
 * The gRPC calls that the builder makes of a docker client, on the client's /session. yardd lets no
 * other reach a client on the host.
 */
#pragma once

#define BUILD_SESSION_LOGIN "/moby.filesync.v1.Auth/Credentials"
#define BUILD_SESSION_READ_FILES "/moby.filesync.v1.FileSync/DiffCopy"
#define BUILD_SESSION_WRITE_FILES "/moby.filesync.v1.FileSend/DiffCopy"
#define BUILD_SESSION_SECRET "/moby.buildkit.secrets.v1.Secrets/GetSecret"
#define BUILD_SESSION_UPLOAD "/moby.upload.v1.Upload/Pull"
#define BUILD_SESSION_CHECK_AGENT "/moby.sshforward.v1.SSH/CheckAgent"
#define BUILD_SESSION_FORWARD_AGENT "/moby.sshforward.v1.SSH/ForwardAgent"
