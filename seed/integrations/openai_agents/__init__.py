"""An OpenAI Agents SDK session inside live memory, so that a Harm Spike covers it."""

from seed.integrations.openai_agents.session import SeedSession

__all__ = ["SeedSession"]
