import type { Provider } from "../../conversation/catalog.js";

/**
 * Advice for an error that new keys, accounts or regions often get. Few have an error code, so the message is matched.
 */
interface Advice {
  words: RegExp;
  /** The provider that it applies to. By default it applies to all. */
  on?: Provider;
  advice: string;
}

const RETENTION = /data[ _-]?(retention|sharing)/i;
const WITHOUT_RETENTION = 'Or set the task\'s model to "claude-opus-5-5", which does not need that.';
const OTHER_ID = 'name it as the "id" of a model in DESKHAND_MODELS.';

const ADVICE: Advice[] = [
  {
    words: /anthropic-workspace-id/i,
    advice: "Set ANTHROPIC_WORKSPACE_ID on the worker to the id of a workspace that the key may use.",
  },
  {
    words: RETENTION,
    on: "bedrock",
    advice: `This model needs data retention. Run "aws bedrock put-account-data-retention --mode aws_review" in the worker's region. ${WITHOUT_RETENTION}`,
  },
  {
    words: RETENTION,
    on: "vertex",
    advice: `This model needs data retention. Turn on the project's data sharing with Anthropic, by Vertex's setPublisherModelConfig. ${WITHOUT_RETENTION}`,
  },
  {
    words: RETENTION,
    advice: `This model needs 30-day data retention. Turn that on for the organization or the workspace. ${WITHOUT_RETENTION}`,
  },
  {
    words: /inference_geo_required/,
    advice: "Give the key's workspace a default inference geo.",
  },
  {
    words: /use case details/i,
    on: "bedrock",
    advice: "Submit Anthropic's use case form in Bedrock's model catalog, once for the account.",
  },
  {
    words: /aws-marketplace:/i,
    on: "bedrock",
    advice:
      "The account has to subscribe to the model. Call it once as someone who has aws-marketplace:Subscribe and aws-marketplace:ViewSubscriptions.",
  },
  {
    words: /perform: bedrock:InvokeModel/i,
    on: "bedrock",
    advice:
      "Allow the worker bedrock:InvokeModelWithResponseStream on the inference profile and on its foundation model in every region.",
  },
  {
    words: /model identifier is invalid|on-demand throughput/i,
    on: "bedrock",
    advice: `Set AWS_REGION to a region that has the model's global inference profile, or find another profile and ${OTHER_ID}`,
  },
  {
    words: /too many tokens/i,
    on: "bedrock",
    advice: "If this lasts, raise the model's quota of tokens in AWS's Service Quotas.",
  },
  {
    words: /SERVICE_DISABLED|API has not been used in project/i,
    on: "vertex",
    advice: 'Run "gcloud services enable aiplatform.googleapis.com" for the project.',
  },
  {
    words: /not servable in region/i,
    on: "vertex",
    advice: 'Set CLOUD_ML_REGION to "global", or to another region that has the model.',
  },
  {
    words: /publisher model.*not found/i,
    on: "vertex",
    advice: "Enable the model in the project's Model Garden, and check CLOUD_ML_REGION.",
  },
  {
    words: /quota exceeded for aiplatform/i,
    on: "vertex",
    advice: "If this lasts, ask Google for more of that quota, which may be zero in a new project.",
  },
  {
    words: /DeploymentNotFound|deployment .*does not exist/i,
    on: "foundry",
    advice: `Deploy the model under its own name, or find its deployment and ${OTHER_ID}`,
  },
];

/** What to do about an error, given its code and its message. */
export function adviceFor(error: string, provider: Provider): string | undefined {
  return ADVICE.find(({ words, on = provider }) => on === provider && words.test(error))?.advice;
}
