"""People, their membership of workspaces, and invitations."""
