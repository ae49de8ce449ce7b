from datetime import timedelta

from sluiceway.management import lookup
from sluiceway.management.arguments import JSON, duration, option
from sluiceway.management.base import VerbCommand, verb
from sluiceway.operations import tokens


class Command(VerbCommand):
    help = "Tokens for the REST API. A token has the permissions of its user."
    shared_options = ()

    @verb(
        option("user", help="The user's name."),
        option(
            "--lifetime",
            type=duration,
            default=tokens.LIFETIME,
            metavar="PERIOD",
            help=f"Default: {tokens.LIFETIME.days}d.",
        ),
    )
    def create(self, user: str, lifetime: timedelta) -> None:
        """Create a token, and print it as the last line. It cannot be shown again."""
        row, token = tokens.create(self.actor, lookup.user(user), lifetime)
        self.out.say(f"This token of {user} is valid until {row.expiry:%Y-%m-%d}, and is shown only once:")
        self.stdout.write(token)

    @verb(JSON)
    def list_(self) -> None:
        """List the tokens, each by the key that it begins with."""
        listed = (
            {
                "key": row.token_key,
                "user": row.user.get_username(),
                "created_at": row.created,
                "expires_at": row.expiry,
            }
            for row in tokens.visible(self.actor).order_by("created")
        )
        self.out.table(listed, empty="There is no token.")

    @verb(option("key", help="The token's key in `token list`."))
    def revoke(self, key: str) -> None:
        """Revoke a token."""
        tokens.revoke(self.actor, key)
        self.out.say("Revoked the token.")
