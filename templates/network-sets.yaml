# The named sets that `network.allow` and `yard allow` know as @NAME.
# Beside a wildcard stand the usual hosts that it covers, for backends that have no wildcards.
network:
  sets:
    anthropic:
      - api.anthropic.com
      - console.anthropic.com
      - mcp-proxy.anthropic.com
      - claude.ai
      - downloads.claude.ai
      - claude.com
      - code.claude.com
      - platform.claude.com
    dockerhub:
      - docker.io
      - "*.docker.io"
      - auth.docker.io
      - index.docker.io
      - registry-1.docker.io
      - production.cloudflare.docker.com
      - production.cloudfront.docker.com
      - docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com
    ecr-public: [public.ecr.aws, d2glxqk2uabbnd.cloudfront.net, d5l0dvt14r5h8.cloudfront.net]
    gcr: [gcr.io, "*.gcr.io", "*.pkg.dev", storage.googleapis.com]
    gemini:
      - generativelanguage.googleapis.com
      - cloudcode-pa.googleapis.com
      - cloudaicompanion.googleapis.com
      - cloudresourcemanager.googleapis.com
      - serviceusage.googleapis.com
      - people.googleapis.com
      - oauth2.googleapis.com
    ghcr: [ghcr.io, pkg-containers.githubusercontent.com]
    github:
      - github.com
      - "github.com:22"
      - "*.github.com"
      - api.github.com
      - codeload.github.com
      - "*.githubusercontent.com"
      - github-cloud.githubusercontent.com
      - objects.githubusercontent.com
      - raw.githubusercontent.com
      - release-assets.githubusercontent.com
      - github-cloud.s3.amazonaws.com
    k8s: [registry.k8s.io, cdn.registry.k8s.io, "*.pkg.dev"]
    mcr: [mcr.microsoft.com, "*.data.mcr.microsoft.com"]
    openai: [api.openai.com, auth.openai.com, chatgpt.com]
    quay:
      - quay.io
      - "*.quay.io"
      - cdn.quay.io
      - cdn01.quay.io
      - cdn02.quay.io
      - cdn03.quay.io
      - cdn04.quay.io
      - cdn05.quay.io
      - cdn06.quay.io
      - quayio-production-s3.s3.amazonaws.com
